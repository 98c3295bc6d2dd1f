"""Reads one expression. Precedence is Python's, with `if … then` loosest.

There is no separate step that splits the text into words, since a name may hold spaces, brackets and signs:
where a value is due the longest name is taken, and anywhere else an operator.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from nextbatch.errors import InputError, did_you_mean
from nextbatch.limits import MAX_EXPRESSION_CHARACTERS, MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_TERMS, MAX_NUMBER
from nextbatch.spec.language import tree
from nextbatch.spec.language.evaluation import FUNCTIONS
from nextbatch.spec.language.names import Label, Names
from nextbatch.spec.language.scanner import Scanner
from nextbatch.spec.language.tree import Node, all_of, any_of, apply, negated

_NUMBER = re.compile(r"(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_LABEL = re.compile(r"'([^']*)'|\"([^\"]*)\"|[‘’]([^‘’]*)[‘’]|[“”„]([^“”]*)[“”]")
_CALL = re.compile(r"(\w+)\s*\(")
_WORD = re.compile(r"\w+")
_SIGNS = ("<=", ">=", "==", "!=", "<", ">")


class Piece(NamedTuple):
    """What a stretch of the text means."""

    meaning: Node | Label
    start: int
    end: int


def parse_condition(text: str, names: Names) -> Node:
    """A rule or a `when`. Raises InputError, which points at the place."""
    parser = _Parser(text, names, in_rule=True)
    return parser.condition(parser.whole())


def parse_number(text: str, names: Names) -> Node:
    parser = _Parser(text, names, in_rule=False)
    return parser.number(parser.whole())


class _Parser(Scanner):
    def __init__(self, text: str, names: Names, in_rule: bool) -> None:
        super().__init__(text)
        self.names, self.in_rule, self.nesting = names, in_rule, 0

    def whole(self) -> Piece:
        if len(self.text) > MAX_EXPRESSION_CHARACTERS:
            raise InputError(f"it is longer than the limit of {MAX_EXPRESSION_CHARACTERS:,} characters.")
        piece = self.implication()
        if self.at < len(self.text):
            raise self.unexpected("an operator")
        return piece

    # From the loosest to the tightest.

    def implication(self) -> Piece:
        start = self.at
        if not self.take_prefix("if"):
            return self.joined("or", any_of, lambda: self.joined("and", all_of, self.negation))
        with self.nested():
            premise = self.condition(self.implication())
            self.expect("then")
            return self.piece(any_of(negated(premise), self.condition(self.implication())), start)

    def joined(self, word: str, combine: Callable[..., Node], read: Callable[[], Piece]) -> Piece:
        pieces = [read()]
        while self.take(word):
            pieces.append(read())
        if len(pieces) == 1:
            return pieces[0]
        return self.piece(combine(*map(self.condition, pieces)), pieces[0].start)

    def negation(self) -> Piece:
        start = self.at
        if not self.take_prefix("not"):
            return self.comparison()
        with self.nested():
            return self.piece(negated(self.condition(self.negation())), start)

    def comparison(self) -> Piece:
        sides, signs = [self.sum()], []
        while sign := self.take(*_SIGNS):
            signs.append(sign)
            sides.append(self.sum())
        links = [self.compared(a, sign, b) for sign, (a, b) in zip(signs, pairwise(sides), strict=True)]
        if word := self.take("in", "not in"):
            member = self.membership(sides[-1])
            links.append(member if word == "in" else negated(member))
        return self.piece(all_of(*links), sides[0].start) if links else sides[0]

    def membership(self, item: Piece) -> Node:
        if not (bracket := self.take("[", "(")):
            raise self.unexpected("a list in [ ]")
        tests = [
            self.compared(item, "==", each) for each in self.listed(self.sum, "]" if bracket == "[" else ")")
        ]
        if isinstance(item.meaning, Label) and not item.meaning.literal:
            codes = [code for test in tests if isinstance(test, tree.Among) for code in test.codes]
            if len(codes) == len(tests):
                return tree.Among(tuple(codes), args=(item.meaning.node,))
        return any_of(*tests)

    def sum(self) -> Piece:
        first, terms = self.product(), []
        while sign := self.take("+", "-"):
            term = self.number(self.product())
            terms.append(term if sign == "+" else apply("-", term))
        return self.piece(apply("+", self.number(first), *terms), first.start) if terms else first

    def product(self) -> Piece:
        left = self.signed()
        while sign := self.take("*", "/"):
            left = self.piece(apply(sign, self.number(left), self.number(self.signed())), left.start)
        return left

    def signed(self) -> Piece:
        start = self.at
        if not (sign := self.take_prefix("+", "-")):
            return self.power()
        with self.nested():
            node = self.number(self.signed())
            return self.piece(node if sign == "+" else apply("-", node), start)

    def power(self) -> Piece:
        base = self.atom()
        if not self.take("**"):
            return base
        with self.nested():
            return self.piece(apply("**", self.number(base), self.number(self.signed())), base.start)

    def atom(self) -> Piece:
        start = self.at
        # Of readings that are equally long, the first counts.
        readings = {
            self.named: self.look(self.names.name_pattern),
            self.property: self.look(self.names.owner_pattern) if "." in self.text else None,
            self.literal: self.look(_NUMBER),
            self.quoted: self.look(_LABEL),
            self.call: self.look(_CALL),
        }
        found = [(read, match) for read, match in readings.items() if match]
        if found:
            read, match = max(found, key=lambda reading: reading[1].end())
            self.move_to(match.end())
            return self.piece(read(match), start)
        if self.take("("):
            with self.nested():
                inner = self.implication()
            self.expect(")")
            return Piece(inner.meaning, start, self.end)
        if (word := self.look(_WORD)) and not self.sees_operator():
            raise self.unknown(word)
        raise self.unexpected("a number or a name")

    # The kinds of atom.

    def named(self, name: re.Match[str]) -> Node | Label:
        with self.blaming(*name.span()):
            meaning = self.names.value(name[0], self.in_rule)
            if self.in_rule and isinstance(meaning, Node) and meaning.results:
                raise InputError(
                    f"{name[0]} is known only from results, and this is about the recipe. "
                    "Under [targets], give it at_least or at_most."
                )
        return meaning

    def property(self, owner: re.Match[str]) -> Node | Label:
        name = self.look(self.names.property_pattern)
        assert name  # The pattern matches nothing at all, too.
        self.move_to(name.end())
        with self.blaming(owner.start(), name.end()):
            return self.names.property(owner[1], name[0])

    def literal(self, digits: re.Match[str]) -> Node | Label:
        if (value := float(digits[0])) > MAX_NUMBER**2:
            raise self.fault("this number is too large.", *digits.span())
        return tree.Constant(value)

    def quoted(self, label: re.Match[str]) -> Node | Label:
        text = label[label.lastindex or 0]
        return Label(tree.Constant(tree.label_code(text)), None, text)

    def call(self, opening: re.Match[str]) -> Node | Label:
        if (function := opening[1]) == "count":
            counted = self.listed(self.bare_name, ")")
            with self.blaming(opening.start(), self.end):
                return self.names.count(self.text[piece.start : piece.end] for piece in counted)
        if function not in FUNCTIONS:
            hint = did_you_mean(function, [*FUNCTIONS, "count"])
            hint = " Write * between factors." if function in self.names.known or function.isdigit() else hint
            raise self.fault(f"'{function}' is not a function.{hint}", *opening.span(1))
        args = [self.number(piece) for piece in self.listed(self.implication, ")")]
        if (len(args) > 1) != (several := function in ("min", "max")):
            cause = f"{function} takes {'two numbers or more' if several else 'one number'}."
            raise self.fault(cause, opening.start(), self.end)
        return apply(function, *args)

    def bare_name(self) -> Piece:
        if not (name := self.look(self.names.name_pattern)):
            raise self.unknown(word) if (word := self.look(_WORD)) else self.unexpected("a name")
        self.move_to(name.end())
        return Piece(tree.Node(), *name.span())

    def listed(self, read: Callable[[], Piece], closing: str) -> list[Piece]:
        with self.nested():
            pieces = [read()]
            while self.take(","):
                if self.take(closing):
                    return pieces
                pieces.append(read())
        self.expect(closing)
        return pieces

    def take_prefix(self, *operators: str) -> str | None:
        """An operator that stands where a value is due, unless a name starts with the same characters."""
        return None if self.look(self.names.name_pattern) else self.take(*operators)

    # Checks.

    def compared(self, left: Piece, sign: str, right: Piece) -> Node:
        if isinstance(left.meaning, Label) or isinstance(right.meaning, Label):
            if sign not in ("==", "!="):
                self.number(left if isinstance(left.meaning, Label) else right)
            equal = self.same_label(left, right)
        else:
            args = self.number(left), self.number(right)
            if sign not in ("==", "!="):
                return tree.Compare(sign.replace(">", "<"), args=args[::-1] if ">" in sign else args)
            equal = tree.Compare("==", args=args)
        return equal if sign == "==" else negated(equal)

    def same_label(self, left: Piece, right: Piece) -> Node:
        one, other = left.meaning, right.meaning
        if not (isinstance(one, Label) and isinstance(other, Label)):
            cause = "this compares a label with a number. Only labels stand in quotation marks."
            raise self.fault(cause, left.start, right.end)
        for label, written, place in ((one, other.literal, right), (other, one.literal, left)):
            if written is None:
                continue
            if label.choices is not None and written not in label.choices:
                hint = did_you_mean(written, sorted(label.choices))
                raise self.fault(f"'{written[:80]}' is not among the choices.{hint}", place.start, place.end)
            return tree.Among((tree.label_code(written),), args=(label.node,))
        return tree.Among((0.0,), args=(apply("+", one.node, apply("-", other.node)),))

    def number(self, piece: Piece) -> Node:
        if isinstance(piece.meaning, Label):
            cause = "this is a label, and a number is due. Labels are compared with ==, != and in."
        elif isinstance(piece.meaning, tree.Condition):
            cause = "this is true or false, and a number is due."
        else:
            return piece.meaning
        raise self.fault(cause, piece.start, piece.end)

    def condition(self, piece: Piece) -> Node:
        if isinstance(piece.meaning, tree.Condition):
            return piece.meaning
        cause = "this is neither true nor false. Compare it with something, by <=, >=, == or in."
        raise self.fault(cause, piece.start, piece.end)

    def piece(self, meaning: Node | Label, start: int) -> Piece:
        if isinstance(meaning, Node) and meaning.depth > 2 * MAX_EXPRESSION_DEPTH:
            cause = f"written out, it is more than the limit of {2 * MAX_EXPRESSION_DEPTH} operations deep."
            raise self.fault(cause, start, self.end)
        if isinstance(meaning, Node) and meaning.terms > MAX_EXPRESSION_TERMS:
            cause = f"written out, it has more than the limit of {MAX_EXPRESSION_TERMS:,} terms."
            raise self.fault(cause, start, self.end)
        return Piece(meaning, start, self.end)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.nesting += 1
        if self.nesting > MAX_EXPRESSION_DEPTH:
            cause = f"it is nested more than the limit of {MAX_EXPRESSION_DEPTH} deep."
            raise self.fault(cause, self.at, self.at + 1)
        yield
        self.nesting -= 1

    def unknown(self, word: re.Match[str]) -> InputError:
        if any(word[0] in (setting.labels or ()) for setting in self.names.spec.settings.values()):
            return self.fault(f"a label needs quotation marks: '{word[0]}'.", *word.span())
        hint = did_you_mean(word[0][:80], self.names.known)
        return self.fault(f"'{word[0][:80]}' is not a name in the spec.{hint}", *word.span())
