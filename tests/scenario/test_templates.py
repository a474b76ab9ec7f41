import pytest

from mountproof.scenario.templates import fill

CONTEXT = {"nodes": {"client-1": {"id": "0123456789"}}, "allocs": {"items": [{"id": "a"}, {"id": "{{ nodes }}"}]}}


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ('GET /v1/node/{{ nodes["client-1"].id }}\n', "GET /v1/node/0123456789\n"),
        ("{{nodes['client-1'].id[:8]}} {{ allocs.items[0].id }}", "01234567 a"),
        ("{{ allocs.items[-1].id }}", "{{ nodes }}"),
        ("-t '{{ \"{{\" }} .ID }}'", "-t '{{ .ID }}'"),
        ("{% for x in y %} {# as typed #} ${x}", "{% for x in y %} {# as typed #} ${x}"),
    ],
)
def test_values_are_looked_up_once_and_other_text_stays(text, filled):
    assert fill(text, CONTEXT) == filled


def test_keys_and_nested_values_are_filled():
    template = "{{ allocs.items[0].id }}"
    assert fill({template: [template, 1, None]}, CONTEXT) == {"a": ["a", 1, None]}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{{ nodes["client-2"].id }}', "did you mean `client-1`"),
        ("{{ allocs.items[2].id }}", "there is no `2`"),
        ("{{ nodes }}", "several values"),
        ("{{ .ID }}", "to keep `{{` as it is"),
        ("{{ nodes", "to keep `{{` as it is"),
        ("{{ nodes.__class__ }}", "there is no `__class__`"),
        ("{{ 'a'.upper }}", "there is no `upper`"),
        ("{{ lipsum }}", "there is no `lipsum`"),
        ("{{ range(9) }}", "only look a value up"),
        ("{{ 'a' * 9 }}", "only look a value up"),
        ("{{ nodes | length }}", "only look a value up"),
    ],
)
def test_anything_but_a_look_up_of_one_value_is_refused(text, said):
    with pytest.raises(ValueError, match=said):
        fill(text, CONTEXT)
