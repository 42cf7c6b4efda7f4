import copy

import pytest

from memstudio.core.formats.memory_file import read_memory_file
from memstudio.core.formats.redaction import redact
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.records import EntityBody
from memstudio.core.text.secrets import find_sensitive

# Put together here, so that scanners do not take this file for a leak.
FILLER = "aB3" * 12
KEY_LINE = "-----{} RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask ada.o'neil+x@mail.example.org.", "Ask [email]."),
        ("<zoë@bücher.example>", "<[email]>"),
        ("See /home/ada/notes/plan.md.", "See [home path]."),
        ("(file:///Users/ada/x)", "(file://[home path])"),
        ("In /mnt/c/Users/ada and /root/.ssh", "In [home path] and [home path]"),
        (r"At C:\Users\Ada King\notes.txt now", "At [home path] now"),
        (r"c:\\users\\ada\\x or D:/Users/ada", "[home path] or [home path]"),
        (f"Use ghp_{FILLER}, sk-proj-{FILLER}", "Use [secret], [secret]"),
        ("Key AKIA" + "A1" * 8, "Key [secret]"),
        (f"eyJ{FILLER}.{FILLER}.{FILLER} expired", "[secret] expired"),
        (f"Authorization: Bearer {FILLER}", "Authorization: Bearer [secret]"),
        (f"a {KEY_LINE.format('BEGIN')}\nabc\n{KEY_LINE.format('END')} b", "a [secret] b"),
        (f"a {KEY_LINE.format('BEGIN')}\nabc", "a [secret]"),
        ("postgres://app:p@ss@localhost/db", "postgres://[secret]@localhost/db"),
        ("DB_PASSWORD=swordfish npm start", "DB_PASSWORD=[secret] npm start"),
        ('{"password": "two words"}', '{"password": "[secret]"}'),
        ("The password is hunter2.", "The password is [secret]."),
        ("API key: 9f8e7d6c5b", "API key: [secret]"),
        ("secret=blue_heron", "secret=[secret]"),
        ("password=blue_key JWT_SECRET=blue_key", "password=[secret] JWT_SECRET=[secret]"),
        ("token='blue_key' api_key=blue_key7", "token='[secret]' api_key=[secret]"),
        ("SECRET_KEY_BASE=9f8e7d6c5b4a", "SECRET_KEY_BASE=[secret]"),
        (
            "--auth-token=blue_key /a?access_token=blue_key",
            "--auth-token=[secret] /a?access_token=[secret]",
        ),
        ("token=live_qzjxkwpvmbnrtlsd_key secret='blue_key", "token=[secret] secret='[secret]"),
    ],
)
def test_sensitive_text_is_replaced_once(text, expected):
    graph, counts = redact(Graph(entities=[Entry(text)]), [])
    assert graph.entities[0].text == expected
    assert sum(counts.values()) == expected.count("[")
    assert redact(graph, []) == (graph, {})


@pytest.mark.parametrize(
    "text",
    [
        "git@example.com:team/repo.git, react@18.2.0, @scope/pkg@1.0.0-beta.rc and logo@2x.png",
        "https://example.com/home/about, src/home/view.ts, GET /users/42 and ~/.config",
        r"C:\Users\Public\x, /home/$USER/x and /home/<name>",
        "The password is required. Token: optional. max_tokens=4096, token = 512",
        "password=${DB_PASSWORD}, api_key=os.environ['KEY'] or token=<yours>",
        "(tabular `source_account_key=account_id`), Client(api_key=api_key) and token = next_page_token",
        "http://localhost:8080/a@b and task-management-for-the-whole-team-2025",
        "sk-learn-compatible-estimator-interface, the bearer responsibilities",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert find_sensitive(text) == []


def test_every_part_of_a_record_is_covered():
    mail, other = "ada@example.org", "bo@example.org"
    body = {
        "summary": mail,
        "labels": [mail],
        "source": {"path": "/home/ada/m.jsonl", "line": 3},
        "extra": {mail: 1, other: [{"to": mail}], "db_password": "swordfish"},
    }
    graph = Graph(
        entities=[Entry(mail, mail, body=body, id=mail, author=f"user:{mail}"), Entry("B", id="Redacted:1")],
        observations=[Entry(mail, subject=0, id=other)],
        relations=[Entry("", mail, 0, 1, body={"notes": mail})],
        header={"owner": mail},
    )
    before = copy.deepcopy(graph)
    redacted, counts = redact(graph, [])
    assert graph == before
    assert not any(word in repr(redacted) for word in ("ada", "example", "swordfish"))
    assert counts == {"email": 14, "home_path": 1, "secret": 1}
    assert [e.id for e in redacted.entities + redacted.observations] == [
        "redacted:2",
        "Redacted:1",
        "redacted:3",
    ]
    assert len(EntityBody.model_validate(redacted.entities[0].body).extra) == 3


def test_configured_fields_are_dropped():
    extra = {"Salary": 1, "a.b": 2, "staff": [{"phone": 3, "desk": 4}], "path": "kept"}
    entity = Entry("A", author="user:ada", body={"source": {"path": "m", "line": 3}, "extra": extra})
    graph, counts = redact(
        Graph(entities=[entity]), ["source.path", "salary", "a.b", "extra.staff.phone", "author"]
    )
    assert graph.entities[0].body == {
        "source": {"line": 3},
        "extra": {"staff": [{"desk": 4}], "path": "kept"},
    }
    assert (graph.entities[0].author, counts) == ("user:redacted", {"field": 5})


@pytest.mark.parametrize(
    "name", ["prism.jsonl", "course-notes.jsonl", "mindstrike.jsonl", "think-tank.jsonl"]
)
def test_published_files_raise_no_false_alarm(shared_data, name):
    assert redact(read_memory_file(shared_data / "real" / name), [])[1] == {}
