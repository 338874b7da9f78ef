//! How a JSON value is written as XML.

use super::{List, Text};

row! {
    /// The nodes within one kind of object or list. A layout is a list of these, in which the
    /// `item` of the first is the document's root.
    struct XmlContent {
        /// In the order in which they are written.
        members: List<XmlNode>,
        /// The first items of a list.
        leading: List<XmlNode>,
        /// Any other item.
        item: Option<XmlNode>,
    }
}

row! {
    struct XmlNode {
        /// The member that it is made from, if it is made from one.
        member: Text,
        /// Where it differs from the member's, or for an item from its list's.
        name: Text,
        prefix: Text,
        namespace: Text,
        kind: XmlKind,
        /// The position of its content in the layout. 0 if the schema says nothing of that.
        content: u64,
    }
}

choice! {
    enum XmlKind {
        /// `Inline` for a list, and otherwise `Element`.
        Usual,
        Element,
        Attribute,
        Text,
        Cdata,
        /// No node: its content goes straight into its parent.
        Inline,
    }
}
