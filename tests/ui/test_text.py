from datetime import UTC, datetime, timedelta

import pytest
from PySide6.QtGui import QTextDocumentFragment

from memstudio.core.model.strings import counted, shortened
from memstudio.ui.plain_text import masked, no_mnemonic, one_line, reveal, tooltip
from memstudio.ui.wording import ago


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\u202eb", "a‹U+202E›b"),
        ("pass\u200bword", "pass‹U+200B›word"),
        ("a\u200db", "a‹U+200D›b"),
        ("a\ufe0f", "a‹U+FE0F›"),
        ("\x00\x1b\ud800", "‹U+0000›‹U+001B›‹U+D800›"),
        ("ok\U000e0068\U000e0069", "ok‹hidden: hi›"),
    ],
)
def test_hidden_characters_are_drawn(text, shown):
    assert reveal(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "👩\u200d👩\u200d👧 🏳\ufe0f\u200d🌈 👩🏽\u200d💻 ❤\ufe0f 1\ufe0f\u20e3",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "שלום\u200f עולם",
        "می\u200cخواهم",
        "Zürich\n\t東京",
    ],
)
def test_honest_text_is_left_alone(text):
    assert reveal(text) == text


def test_markup_stays_text():
    text = "<img src=x> &amp; <b>bold</b>"
    assert QTextDocumentFragment.fromHtml(tooltip(text)).toPlainText() == text
    assert no_mnemonic("R&D") == "R&&D"
    assert one_line("a\r\nb") == "a ↵ b"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("High water", "High water"),
        ("High water mark", "High water…"),
        ("Dock Northeast", "Dock North…"),
        ("Low water mark", "Low water…"),
        ("東京" * 6, "東京" * 5 + "…"),
    ],
)
def test_long_text_ends_with_a_whole_word_if_that_loses_little(text, shown):
    assert shortened(text, 10) == shown


def test_a_secret_is_masked_before_it_is_cut():
    assert (
        masked("Use ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8 for the nightly build", 20) == "Use ghp_•••• for the…"
    )


def test_plurals():
    said = [counted(1, "entity"), counted(1204, "entity"), counted(0, "day"), counted(2, "match")]
    assert said == ["1 entity", "1,204 entities", "0 days", "2 matches"]


@pytest.mark.parametrize(
    ("minutes", "said"),
    [(0, "just now"), (2, "2 min ago"), (190, "3 h ago"), (1440, "yesterday"), (4320, "3 days ago")],
)
def test_ages(minutes, said):
    now = datetime(2026, 6, 15, 12, tzinfo=UTC)
    assert ago(now - timedelta(minutes=minutes), now) == said
