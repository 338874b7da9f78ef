//! Rows of activity that are about many agents and many tools. Such a row refers to a list of each,
//! so it takes as much room as the agents plus the tools, and is found by any one of them.

use std::collections::HashMap;

use super::activity::{insert, shared_conditions};
use super::sql::cells;
use super::{Activity, ActivityFilter, Change, Named, Paging, Reader, Subject, now};
use crate::error::Result;
use crate::secrets::keys;

/// An agent or a toolset that gained or lost a row's tools.
pub(crate) struct Party {
    pub(crate) named: Named,
    /// Those of the row's tools with which nothing changed for it.
    pub(crate) except: Vec<Named>,
}

impl Change {
    /// Records, as a part of this change, that these parties gained or lost these tools.
    pub(crate) async fn record_many(
        &self,
        action: &str,
        subject: Subject,
        parties: &[Party],
        tools: &[Named],
    ) -> Result<()> {
        let mut members = Vec::new();
        for Party { named, except } in parties {
            let except = except.iter().map(|tool| (tool, None)).collect();
            members.push((named, self.put_list(except).await?));
        }
        let agent_list = self.put_list(members).await?;
        let tool_list = self.put_list(tools.iter().map(|tool| (tool, None)).collect()).await?;
        let row = Activity { agent_list, tool_list, ..self.activity_row(action, subject) };
        insert(&self.db, &[row]).await.map(drop)
    }

    /// Answers the list's id, unless it is empty. The id depends on the day, so that a list expires
    /// with the rows that refer to it.
    async fn put_list(&self, members: Vec<(&Named, Option<String>)>) -> Result<Option<String>> {
        if members.is_empty() {
            return Ok(None);
        }
        let now = now();
        let day = now.split('T').next().unwrap_or_default();
        let id = keys::digest(&serde_json::to_string(&(day, &members))?);
        let is_stored = "SELECT id FROM activity_lists WHERE id = $1 LIMIT 1";
        if self.db.value::<String>(is_stored, &[&id]).await?.is_none() {
            let rows =
                members.iter().map(|(one, except)| cells(&[&id, &one.id, &one.name, except, &day]));
            let table = "activity_lists (id, member_id, name, except_id, day)";
            self.db.insert(table, rows.collect(), "").await?;
        }
        Ok(Some(id))
    }
}

impl Reader {
    /// The rows whose lists have the filter's agent and its tool, each told as a row about those.
    pub(super) async fn listed_activity(
        &self,
        filter: &ActivityFilter,
        paging: &Paging,
    ) -> Result<Vec<Activity>> {
        let ActivityFilter { agent_id, tool_id, .. } = filter;
        if agent_id.is_none() && tool_id.is_none() {
            return Ok(Vec::new());
        }
        let mut only = shared_conditions(&self.workspace_id, filter, paging);
        only.and("agent_list IN (SELECT id FROM activity_lists WHERE member_id = ?)", agent_id);
        let party = match agent_id {
            Some(_) => format!("p.member_id = ${}", only.values().len()),
            None => "TRUE".to_owned(),
        };
        let is_changed = format!(
            "tool_list IN (SELECT id FROM activity_lists WHERE member_id = ?)
             AND EXISTS (SELECT 1 FROM activity_lists p WHERE p.id = agent_list AND {party}
                AND NOT EXISTS (SELECT 1 FROM activity_lists x
                    WHERE x.id = p.except_id AND x.member_id = ?))"
        );
        only.and(&is_changed, tool_id);
        // Ordered by an expression, or the database may walk all activity by its ids to spare a sort.
        let (clause, rows) = (only.clause(), paging.rows());
        let select = format!("SELECT * FROM activity {clause} ORDER BY id || '' DESC LIMIT {rows}");
        let mut rows: Vec<Activity> = self.db.all(&select, &only.values()).await?;

        let lists = rows.iter().flat_map(|row| row.agent_list.iter().chain(&row.tool_list));
        let lists: Vec<_> = lists.cloned().collect();
        let select = "SELECT id, name FROM activity_lists WHERE id IN ($1) AND member_id IN ($2)";
        let members: Vec<_> = agent_id.iter().chain(tool_id).cloned().collect();
        let names = self.db.all(select, &[&lists.as_slice(), &members.as_slice()]).await?;
        let names = HashMap::<String, String>::from_iter(names);
        let name_in = |list: &Option<String>| names.get(list.as_ref()?).cloned();
        for row in &mut rows {
            if let Some(name) = name_in(&row.agent_list) {
                (row.agent_id, row.agent_name) = (agent_id.clone(), Some(name));
            }
            if let Some(name) = name_in(&row.tool_list) {
                (row.tool_id, row.tool_name) = (tool_id.clone(), Some(name));
            }
        }
        Ok(rows)
    }
}
