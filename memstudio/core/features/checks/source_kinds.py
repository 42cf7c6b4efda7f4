"""What kind of file a name is, and what kind of line. Code that defines a thing tells most about it."""

import re

PROSE = re.compile(r"\.(md|mdx|mdc|rst|txt|adoc|html)$(?<!requirements\.txt)(?<!CMakeLists\.txt)")
TEST = re.compile(
    r"(^|/)(_*tests?_*|spec|e2e|fixtures|examples?|testdata|benches)/|(^|/)test_|[._](test|spec)\."
)
CONFIG = re.compile(
    r"\.(ya?ml|toml|json|ini|cfg|conf|mod|properties)$|(^|/)(\.[\w.-]+|\w+file)$|config\.\w+$"
)
DEFINES = re.compile(
    r"\b(?:def|class|function|func|fn|struct|enum|interface|type|trait|const|let|var|val|fun|mod|static|table)"
    r"\s+(?:\([^)]*\)\s*)?(?:mut\s+)?(\w+)"
    r"|(?:[Gg]etenv|LookupEnv|environ(?:\.get)?|env::var|\.env)[(\[.][\"']?([A-Z]\w+)"
    r"|^\s*(?:(?:pub|public|private|protected|async|readonly|export)\s+)*(\w+)\(.*\{$"
    r"|^\s*(?:export\s+|pub\s+|self\.)?[\"']?([\w.-]+(?::[\w:-]+(?=\"))?)"
    r"[\"']?\??"
    r"\s*(?::(?!:)|=(?!=)| v?\d+\.\d)"
)
COMMENT = re.compile(r"\s*(#(?!\[)|//|/?\*|--\s|\"\"\"|<!--)")
# A line of a docstring, such as "Settings: The reloaded instance".
_DESCRIBES = re.compile(r"\s+[A-Z][a-z]\w*: [A-Z]\w* \w+ \w")


def definition_on(line: str) -> re.Match[str] | None:
    """Its last group that matched is the name that the line defines or sets."""
    return None if COMMENT.match(line) or _DESCRIBES.match(line) else DEFINES.search(line)
