//! Decides whether a list can be walked whole, and how to mend it if it cannot.

use toolsmith_engine::paging::INCOMPLETE;
use toolsmith_runtime::Output;

use super::arguments::Given;
use super::experiments::{Experiments, Verdict};
use super::meter::Caller;
use super::read::Read;
use super::report::{Finding, Mend, Rule};
use super::walk::{End, FirstPage, Walk};
use crate::lower::paging::{Scalar, scalars};
use crate::wording::count;

/// A list that fits one page is walked again in about this many.
const SMALL_PAGES: usize = 3;

pub(super) const CUT: &str = "its list was not walked to the end";

pub(super) enum Examined {
    Sound,
    /// The walk proves nothing, for this reason.
    Unknown(&'static str),
    Faulty(Finding),
}

/// Whether the first answer says that there are more records, or that there may be.
pub(super) fn goes_on(first: &FirstPage) -> bool {
    first.output.note.next().is_some() || first.output.note.get(INCOMPLETE).is_some()
}

/// Whether there is more to learn of this list than its first answer has shown.
pub(super) fn needs_walk(read: &Read<'_>, first: &FirstPage) -> bool {
    goes_on(first)
        || first.keys.len() > 1 && read.paging().is_some_and(|rule| !rule.sizes.is_empty())
}

/// `see` is shown each later page.
pub(super) async fn examine(
    read: &Read<'_>,
    caller: &Caller,
    first: &FirstPage,
    given: &Given,
    see: impl FnMut(&Output),
) -> Examined {
    let list = List { read, caller, first, scalars: scalars(read.row) };
    let walk = first.walk(caller, first.output.clone(), see).await;
    match &walk.end {
        End::Cut => return Examined::Unknown(CUT),
        End::Broken(why) => {
            let problem =
                format!("the list stops after {}. {why}", count(walk.keys.len(), "record"));
            let has_moved = walk.pages.len() > 1 && !first.is_unchanged(caller).await;
            return if has_moved {
                list.moved()
            } else {
                list.mend(first, walk.total, problem, true).await
            };
        }
        End::Whole if walk.pages.len() > 1 => return Examined::Sound,
        End::Whole => {}
    }

    // The list fits one page today. Smaller pages show what will happen when it has grown.
    let Some((size, number)) = list.small_size(&walk, given) else { return Examined::Sound };
    let arguments = first.with(&size.slot, number);
    let output = caller.call(arguments.clone()).await;
    if output.is_error {
        return Examined::Unknown("its list could not be read in smaller pages");
    }
    let small = FirstPage::new(caller, arguments, output);
    let again = small.walk(caller, small.output.clone(), |_| {}).await;
    let (found, all) = (again.keys.len(), walk.keys.len());
    let why = match &again.end {
        End::Cut => return Examined::Unknown(CUT),
        End::Whole if found == all => return Examined::Sound,
        End::Whole => String::new(),
        End::Broken(why) => format!(" {why}"),
    };
    if !first.is_unchanged(caller).await {
        return list.moved();
    }
    let problem = format!(
        "in pages of {number} the list gives {}, and in one page {all}.{why}",
        count(found, "record")
    );
    // A list that takes only a size has no pages to get wrong.
    let has_rule = read.paging().is_some_and(|rule| rule.has_rule());
    list.mend(&small, Some(all.max(found) as u64), problem, has_rule).await
}

struct List<'a> {
    read: &'a Read<'a>,
    caller: &'a Caller,
    first: &'a FirstPage,
    scalars: Vec<Scalar>,
}

impl List<'_> {
    fn moved(&self) -> Examined {
        Examined::Unknown(match self.caller.was_held_back() {
            true => CUT,
            false => "its list changed during the walk",
        })
    }

    /// The argument that sets a page's size, and a size that splits this list.
    fn small_size(&self, walk: &Walk, given: &Given) -> Option<(&Scalar, usize)> {
        let sizes = &self.read.paging()?.sizes;
        let size = self.scalars.iter().find(|one| sizes.first() == Some(&one.slot))?;
        let least = usize::try_from(size.minimum.unwrap_or(1)).ok()?;
        let records = self.first.keys.len();
        // One record on a page does not show which way the list runs.
        let number =
            records.div_ceil(SMALL_PAGES).max(2.min(records.saturating_sub(1))).max(least).max(1);
        let name = size.slot.name();
        (number < walk.keys.len() && given.get(self.read, &name, &name).is_none())
            .then_some((size, number))
    }

    /// Looks for a rule that walks the list from `first`. With none, the problem is a finding only if
    /// it `stands_alone`.
    async fn mend(
        &self,
        first: &FirstPage,
        count: Option<u64>,
        problem: String,
        stands_alone: bool,
    ) -> Examined {
        let experiments = Experiments {
            read: self.read,
            caller: self.caller,
            first,
            scalars: &self.scalars,
            count,
        };
        let finding = |message| Finding::new(Rule::Paging, self.read, message);
        let verdict =
            if first.keys.is_empty() { Verdict::Nothing } else { experiments.run().await };
        Examined::Faulty(match verdict {
            Verdict::Proved(keys) => finding(problem).mended_by(Mend::Paging(keys)),
            _ if !stands_alone => return Examined::Sound,
            Verdict::Unfinished(name) => finding(format!(
                "{problem} `{name}` may page it: raise --max-requests to prove that."
            )),
            Verdict::Nothing => finding(problem),
        })
    }
}
