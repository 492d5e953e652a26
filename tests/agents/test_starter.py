import pytest

from magnb.agents import starter


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("347 × 29", "10063"),
        ("2^64", "18446744073709551616"),
        ("1,250,000 ÷ 8", "156250"),
        (" -(0.1 + 0.2)", "-0.3"),
        ("sqrt(1764) % 5", "2"),
        ("gcd(120,360)", "120"),
    ],
)
def test_the_calculator_reads_arithmetic_as_people_write_it(expression, value):
    assert starter.calculate(expression) == f"{expression.strip()} = {value}"


@pytest.mark.parametrize(
    "expression",
    ["open('x')", "(1).real", "'a' * 9", "[1]", "x", "1 +", "", "(-1) ** 0.5", "1 << 9", "1,5"],
)
def test_the_calculator_refuses_whatever_is_not_arithmetic(expression):
    with pytest.raises(ValueError, match="not arithmetic"):
        starter.calculate(expression)


@pytest.mark.parametrize(
    "expression", ["9**9**9", "factorial(10**9)", "10**999 * 10**999", "1e308 * 10", "1+" * 400]
)
def test_the_calculator_refuses_work_without_bound(expression):
    with pytest.raises(ValueError, match=r"too large|longer than"):
        starter.calculate(expression)


def test_primes_are_told_from_composites_within_a_limit():
    primes = [n for n in range(-2, 30) if starter.is_prime(n) == f"{n} is prime."]
    assert primes == [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]
    assert "29 × 347" in starter.is_prime(10063)
    with pytest.raises(ValueError, match="up to"):
        starter.is_prime(10**30)


def test_the_text_and_date_tools_count_exactly():
    assert starter.count_letter("R", "strawberry") == "'R' occurs 3 times"
    assert starter.count_words(" one  two\nthree ") == "3 words"
    for day in ("1969-07-20", "20 July 1969", "July 20, 1969"):
        assert starter.weekday(day) == "1969-07-20 is a Sunday."
    assert starter.days_between("2024-03-01", "2024-01-15").startswith("46 days")
    assert starter.add_days("2024-02-28", 2).endswith("2024-03-01.")
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        starter.weekday("today")
