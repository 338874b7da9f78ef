//! Tells a random text from words, and an ordinary setting from a secret.

use percent_encoding::percent_decode_str;
use toolsmith_runtime::names_credential;

/// A shorter text is too easy to guess to be a key.
const SHORTEST_RANDOM: usize = 8;
/// A number with more digits is no count, date or ordinary id.
const LONGEST_NUMBER: usize = 14;
const LONGEST_WORD: usize = 31;

/// Whether a text is not made of words and a few numbers, as `v2` and `purchase-orders` are.
pub(super) fn looks_random(text: &str) -> bool {
    let text = percent_decode_str(text).decode_utf8_lossy();
    let runs = || text.split(|one: char| !one.is_ascii_alphanumeric());
    let pieces: Vec<&str> = runs().flat_map(pieces).collect();
    let length = |pieces: &[&str]| pieces.iter().map(|piece| piece.len()).sum::<usize>();
    let noise: Vec<&str> = pieces.iter().copied().filter(|piece| !is_word(piece)).collect();
    let is_long = |piece: &&str| piece.len() > if is_number(piece) { LONGEST_NUMBER } else { 9 };
    let mixes_digits = |run: &str| {
        run.len() >= 12 && self::pieces(run).filter(|piece| is_number(piece)).count() > 1
    };
    let is_mostly_noise = noise.len() > 3 && length(&noise) * 5 > length(&pieces) * 2;
    length(&pieces) >= SHORTEST_RANDOM
        && (is_mostly_noise || noise.iter().any(is_long) || runs().any(mixes_digits))
}

/// The parts of a text that look random, such as the key in `token=KEY, user=me`.
pub(super) fn random_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|one: char| one.is_whitespace() || ",;=&\"'{}<>".contains(one));
    words.filter(|word| looks_random(word))
}

/// Splits letters from digits, and before a capital that follows a small letter.
fn pieces(run: &str) -> impl Iterator<Item = &str> {
    let belongs = |a: &u8, b: &u8| {
        a.is_ascii_digit() == b.is_ascii_digit()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    run.as_bytes().chunk_by(belongs).flat_map(str::from_utf8)
}

fn is_number(piece: &str) -> bool {
    piece.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether it could be spoken.
fn is_word(piece: &str) -> bool {
    const SHORT_WORDS: [&str; 9] = ["as", "at", "by", "id", "in", "me", "of", "on", "to"];
    let word = piece.to_ascii_lowercase();
    let is_vowel = |letter: char| "aeiouy".contains(letter);
    let (vowels, rare) =
        (word.matches(is_vowel).count(), word.matches(['j', 'q', 'x', 'z']).count());
    SHORT_WORDS.contains(&word.as_str())
        || (3..=LONGEST_WORD).contains(&word.len())
            && vowels * if word.len() < 14 { 7 } else { 4 } >= word.len()
            && rare <= 1 + word.len() / 16
            && word.split(is_vowel).all(|consonants| consonants.len() < 6)
}

/// Whether a header that was saved with the credential holds an ordinary value, such as a flag, a
/// date or an account's number. Taking that out of answers would falsify them.
pub(super) fn is_setting(name: &str, value: &str) -> bool {
    const SECRET_WORDS: [&str; 7] = ["key", "token", "secret", "auth", "pass", "session", "sign"];
    const SETTING_WORDS: [&str; 12] = [
        "id",
        "account",
        "version",
        "tenant",
        "organization",
        "org",
        "project",
        "workspace",
        "region",
        "accept",
        "agent",
        "type",
    ];
    let (name, value) = (name.to_ascii_lowercase(), value.trim());
    let is_date = value.parse::<jiff::civil::Date>().is_ok() && value.contains('-');
    if is_date || ["true", "false"].contains(&value.to_ascii_lowercase().as_str()) {
        return true;
    }
    if names_credential(&name) || SECRET_WORDS.iter().any(|word| name.contains(word)) {
        return false;
    }
    let is_word = |item: &str| {
        item.len() < 16 && item.trim().chars().all(|one| one.is_ascii_lowercase() || one == '_')
    };
    name.rsplit(['-', '_']).next().is_some_and(|last| SETTING_WORDS.contains(&last))
        || value.len() < 8
        || value.len() < 16 && value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        || value.split(',').all(is_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_among_secret_headers_is_told_from_a_secret() {
        let settings = "X-Readonly:true X-Auth-Debug:false X-Since:2022-11-28 X-Customer:10042001 \
            X-Toolsets:issues,pull_requests X-Tenant-Id:0d5c1c1e-7f0a-4b8e-9a57-6a1c0f4f2f10 X-Env:prod \
            Accept:application/vnd.api+json X-Account:4000123412341234";
        let secrets = "X-Key:fresh X-Gizmo:a8f3k2m9 X-Gizmo:long-secret-value X-Api-Key:12345678 \
            X-Session-Id:abcdef X-Gizmo:0d5c1c1e-7f0a-4b8e-9a57-6a1c0f4f2f10 X-Gizmo:1234567890123456";
        for (headers, wanted) in [(settings, true), (secrets, false)] {
            for (name, value) in headers.split_whitespace().flat_map(|one| one.split_once(':')) {
                assert_eq!(is_setting(name, value), wanted, "{name}: {value}");
            }
        }
    }

    #[test]
    fn a_random_text_is_told_from_words() {
        let words = "v2 10042 v1beta1 recurring-purchase-order-templates listOAuth2Applications \
            2024-01-01-preview Microsoft.DocumentDB deploymentconfigurations healthchecks \
            getUserByIdOrName chat.postMessage %E6%B3%A8%E6%96%87 sha256sums.txt 400012341234";
        let random = "q7ZkT2mVx9LbR4nWc8HsYd3F 0d5c1c1e-7f0a-4b8e-9a57-6a1c0f4f2f10 a8f3k2m9 \
            9f86d081884c7d659a2feaa0c55ad015 qzkvtmxlbrnwchsydf kTmVxLbRnWcHsYdFpQ XKCDPLMWQRTZBNVF \
            bot123456:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw 73920184756103928475 sk_live_4eC39HqLyjWD";
        for (texts, wanted) in [(words, false), (random, true)] {
            for text in texts.split_whitespace() {
                assert_eq!(looks_random(text), wanted, "{text}");
            }
        }
    }
}
