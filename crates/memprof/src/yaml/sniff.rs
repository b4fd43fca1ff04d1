//! Tells a YAML profile, even a broken one, from other text.

use super::{SUMMARY_HEADER, decode};

/// How much of a file is looked at.
const HEAD: usize = 256 << 10;

/// The last key starts llvm-profdata's listing of a raw dump, for which the reader has advice.
const TOP_LEVEL_KEYS: [&str; 3] = ["HeapProfileRecords", "DataAccessProfiles", "MemprofProfile"];

/// Whether a file that starts with `bytes` is meant to be a YAML profile.
///
/// The text must have a top-level key of a profile, with only YAML before it. Prose that
/// quotes a profile does not count, nor does other YAML.
pub fn sniff(bytes: &[u8]) -> bool {
    let text = decode(&bytes[..bytes.len().min(HEAD)]);
    if text.starts_with(SUMMARY_HEADER) || !text.is_empty() && SUMMARY_HEADER.starts_with(&*text) {
        return true;
    }
    let mut lines = text.split(['\n', '\r']).filter_map(content).peekable();
    let mut margin = None;
    while let Some((indent, line)) = lines.next() {
        if line.starts_with('#') {
            continue;
        }
        let top_level = indent <= *margin.get_or_insert(indent);
        let cut_short = lines.peek().is_none() && text.starts_with("---");
        if top_level && is_profile_key(line, cut_short) || line == "AllocSites:" {
            return true;
        }
        if top_level && !looks_like_yaml(line) {
            return false;
        }
    }
    false
}

/// A line's indentation and text, without document markers and the brace of a flow mapping.
fn content(line: &str) -> Option<(usize, &str)> {
    let text =
        line.strip_prefix("---").unwrap_or(line).trim_start_matches(['{', ' ', '\t']).trim_end();
    let is_noise = text.is_empty() || text == "..." || line.starts_with('%');
    (!is_noise).then(|| (line.len() - line.trim_start().len(), text))
}

fn is_profile_key(line: &str, cut_short: bool) -> bool {
    let (key, has_colon) = line.split_once(':').map_or((line, false), |(key, _)| (key, true));
    let key = key.trim_matches(['"', '\'', ' ']);
    TOP_LEVEL_KEYS.iter().any(|known| {
        let misspelled = [known, known.trim_end_matches('s')].map(|k| k.eq_ignore_ascii_case(key));
        key == *known
            || has_colon && misspelled.contains(&true)
            || cut_short && !has_colon && !key.is_empty() && known.starts_with(key)
    })
}

fn looks_like_yaml(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, _)| !key.contains(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiles_are_recognized_even_when_broken() {
        for text in [
            "---\nHeapProfileRecords:\n  - GUID: f\n",
            "\u{feff}# by hand\r\n\r\nDataAccessProfiles:\r\n",
            "%YAML 1.2\n--- {HeapProfileRecords: []}",
            "{\n  \"HeapProfileRecords\": [\n",
            "  HeapProfileRecords:\n  - GUID: [",
            "Version: 1\nHeapProfileRecords:\n",
            "HeapProfileRecord:\n",
            "Records:\n  - GUID: f\n    AllocSites:\n",
            "---\n# MemProfSummary:\n#   Total con",
            "---\n# MemProfSummary:\n---\n{}\n...\n",
            "---\nHeapProf",
            "--",
            "MemprofProfile:\n  MemProfSummary:\n",
        ] {
            assert!(sniff(text.as_bytes()), "{text:?}");
        }
    }

    #[test]
    fn other_text_is_not() {
        for text in [
            "",
            "# Notes\n",
            "# Profiles\n\n```yaml\nHeapProfileRecords:\n```\n",
            "Each file starts like this:\n\nHeapProfileRecords:\n",
            "---\ntitle: Profiles\n---\nSee HeapProfileRecords: below\n",
            "---\nname: nightly\nexample: |\n  HeapProfileRecords:\n",
            "{}\n",
            "\x7fELF\x02\x01\nHeapProfileRecords:\n",
        ] {
            assert!(!sniff(text.as_bytes()), "{text:?}");
        }
    }
}
