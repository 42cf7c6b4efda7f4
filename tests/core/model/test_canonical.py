import json
import random
import struct
from math import isfinite

from hypothesis import given
from hypothesis import strategies as st

from memstudio.core.model.canonical import canonical_bytes

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def by_the_standard(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


@given(values)
def test_the_quick_spelling_is_the_standards(value):
    assert canonical_bytes(value) == by_the_standard(value)


def test_numbers_of_every_size_are_spelled_as_the_standard_does():
    chance = random.Random(1)
    numbers = [float(f"{digits}e{power}") for digits in (1, -1, 9.99, 1.25) for power in range(-325, 308)]
    numbers += filter(isfinite, struct.unpack("5000d", chance.randbytes(40_000)))
    for number in (*numbers, 2**63, 2**64, -(2**63) - 1):
        for value in (number, [number, "Z"], {"n": number}):
            assert canonical_bytes(value) == by_the_standard(value)


def test_every_character_is_spelled_and_sorted_as_the_standard_does():
    value = {chr(code): chr(code) for code in (*range(0xD800), *range(0xE000, 0x10100))}
    assert canonical_bytes(value) == by_the_standard(value)
