"""Vendors' formulas as Python syntax trees, which have the same operators, and back as pmustatd's text."""
import ast
import re
from collections.abc import Callable

NAME = re.compile(r"(?<![\w.])(?!(?:if|else|min|max|d_ratio|has_event)\b)(?:[#A-Za-z_]|4[kK]_)(?:[\w.:@]|=(?=\w)|\\.)*")


def parse(text: str, rename: Callable[[str], str] = str) -> ast.expr:
    """Names may be anything that perf allows. Its & and | bind more loosely than Python's."""
    names: list[str] = []

    def hide(match: re.Match[str]) -> str:
        names.append(match[0])
        return f"n{len(names) - 1}"

    hidden = re.sub(r"\|+", " or ", re.sub(r"&+", " and ", NAME.sub(hide, text)))
    tree = ast.parse(hidden.strip(), mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and re.fullmatch(r"n\d+", node.id):
            node.id = rename(names[int(node.id[1:])])
    return tree


def render(tree: ast.expr) -> str:
    return ast.unparse(tree).replace(" and ", " & ").replace(" or ", " | ").replace("1000000000.0", "1e9")


def names_in(tree: ast.expr) -> list[str]:
    return [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]


def rewrite(tree: ast.expr, rule: Callable[[ast.expr], ast.expr | None]) -> ast.expr:
    """Replaces each part for which `rule` gives something, from the root down."""
    class Rewriter(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            replacement = rule(node) if isinstance(node, ast.expr) else None
            return replacement or self.generic_visit(node)

    result = Rewriter().visit(tree)
    assert isinstance(result, ast.expr)
    return result


def replace(tree: ast.expr, replacements: dict[str, str]) -> ast.expr:
    """The keys are parts as render() writes them."""
    return rewrite(tree, lambda part: parse(replacements[render(part)], lambda name: name.replace("\\", ""))
                   if render(part) in replacements else None)
