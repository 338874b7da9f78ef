//! Orders a caller's tools by how well they answer a query.
//!
//! The score is BM25F, with each term's rarity counted among the caller's own tools. It is raised
//! by how much of a tool's title and path the query covers, since `List issues` answers "list
//! issues" better than `List issue comments` does.

use super::query::{Meaning, Vocabulary};
use super::thesaurus;
use crate::Tool;
use toolsmith_tables::Effect;

const TITLE_BOOST: f32 = 0.6;
const PATH_BOOST: f32 = 0.6;
/// For having all of the query's words.
const WORDS_BOOST: f32 = 1.5;
/// What a tool is worth if its effect is not the one that the query's verb asks for.
const OTHER_EFFECT: f32 = 0.8;

/// What the query's words have in common with one tool.
#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    score: f32,
    /// The boost for the parts of the title and the path that they cover.
    coverage: f32,
    /// How many of them it has.
    words: f32,
}

/// The positions of the best `limit` tools that are visible and a `candidate`, best first.
pub(super) fn rank<'a>(
    vocabulary: Vocabulary<'_>,
    query: &str,
    candidate: impl Fn(usize) -> Option<&'a Tool>,
    limit: usize,
) -> Vec<usize> {
    let Vocabulary { index, visible } = vocabulary;
    let tools = visible.count();
    let mut totals = vec![Evidence::default(); index.tool_count()];
    let mut of_word = totals.clone();
    let words = vocabulary.read(query);
    for meanings in &words {
        weigh(meanings, tools, &mut of_word);
        for (total, word) in totals.iter_mut().zip(&mut of_word) {
            let word = std::mem::take(word);
            total.score += word.score;
            total.coverage += word.coverage;
            total.words += word.words;
        }
    }

    let mut best: Vec<(f32, usize)> = Vec::with_capacity(limit + 1);
    let mut to_beat = 0.0;
    // A model tends to take the first match, so a query that asks to read never gets a delete there.
    let asks_to_read = thesaurus::asks_to_read(query);
    let mut best_harmless = (0.0_f32, None);
    let intended = thesaurus::intended_effect(query);
    let word_boost = WORDS_BOOST / words.len().max(1) as f32;
    for (position, total) in totals.iter().enumerate() {
        let mut score = total.score * (1.0 + total.coverage) * (1.0 + word_boost * total.words);
        let least = if asks_to_read { best_harmless.0.min(to_beat) } else { to_beat };
        if score <= least || !visible.contains(position) {
            continue;
        }
        let Some(tool) = candidate(position) else { continue };
        if intended.is_some_and(|effect| effect != tool.effect()) {
            score *= OTHER_EFFECT;
        }
        if score > best_harmless.0 && tool.effect() != Effect::Delete {
            best_harmless = (score, Some(position));
        }
        if score > to_beat {
            best.insert(best.partition_point(|(better, _)| *better >= score), (score, position));
            best.truncate(limit);
            to_beat = best.get(limit.saturating_sub(1)).map_or(0.0, |(last, _)| *last);
        }
    }
    let ranked = best.into_iter().map(|(_, position)| position);
    match best_harmless.1 {
        _ if !asks_to_read => ranked.collect(),
        Some(first) => {
            [first].into_iter().chain(ranked.filter(|&at| at != first)).take(limit).collect()
        }
        None => Vec::new(),
    }
}

/// Gives each tool the evidence of the meaning that suits it best, so that a word counts once.
fn weigh(meanings: &[Meaning<'_>], tools: usize, evidence: &mut [Evidence]) {
    // A rare synonym of a common word is no more telling than that word.
    let own = meanings.first().map_or(0, |own| own.tools);
    for meaning in meanings {
        let worth = meaning.weight * rarity(meaning.tools.max(own), tools);
        for (position, mention) in meaning.postings.iter() {
            if let Some(best) = evidence.get_mut(position) {
                let covered = TITLE_BOOST * mention.title + PATH_BOOST * mention.path;
                best.score = best.score.max(worth * mention.strength);
                best.coverage = best.coverage.max(meaning.weight * covered);
                best.words = best.words.max(meaning.weight);
            }
        }
    }
}

/// BM25's inverse document frequency.
fn rarity(mentioning: usize, tools: usize) -> f32 {
    ((tools as f32 + 1.0) / (mentioning as f32 + 0.5)).ln()
}
