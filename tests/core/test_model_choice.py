import pytest

from core.models import prices, reasoning
from core.models.roster import EMBEDDED, PICKED_BY_KEY, Roster
from core.models.types import Usage
from core.settings import ModelSettings


@pytest.mark.parametrize(("variable", "name"), PICKED_BY_KEY.items())
async def test_a_key_in_the_environment_picks_a_model_whose_price_is_known(variable, name):
    roster = Roster(ModelSettings(), {variable: "some-key"})
    assert roster.default == name
    assert (await roster.describe(name)).price.output > 0


def test_a_named_model_beats_a_key_and_no_key_means_the_embedded_model():
    assert Roster(ModelSettings(name="groq/x"), {"OPENAI_API_KEY": "some-key"}).default == "groq/x"
    assert Roster(ModelSettings(), {"OPENAI_API_KEY": " "}).default == EMBEDDED


async def test_a_key_never_goes_to_another_provider():
    roster = Roster(ModelSettings(name="openai/a", api_key="only-for-a", base_url="http://127.0.0.1:9/v1"), {})
    other = await roster.describe("anthropic/b")
    assert (other.api_key, other.base_url) == (None, None)


async def test_model_is_chosen_per_conversation(moot, model):
    assert "openai/other" in await moot.say("/model openai/other", session_id="a")
    await moot.say("hi", session_id="a")
    await moot.say("hi", session_id="b")
    await moot.say("/model default", session_id="a")
    await moot.say("hi", session_id="a")
    assert [seen.model for seen in model.requests] == ["other", "test-model", "test-model"]


async def test_members_pick_only_what_the_settings_offer(start):
    moot = await start()
    token = await moot.token("member")
    assert "uses `openai/other`" in await moot.say("/model other", token=token)
    for name in ("local/some/repository", "anthropic/claude-sonnet-5-5"):
        assert (await moot.post(f"/model {name}", token=token))["error"]["type"] == "forbidden"
    moot = await start(model={"choices": ["openai/cheap-*"]})
    assert (await moot.post("/model openai/dear", token=token))["error"]["type"] == "forbidden"
    assert (await moot.post("/model openai/cheap-1", token=token))["status"] == "success"


def test_prices_know_caches_and_long_prompts():
    price = prices.Price(2, 10, cache_read=0.5, cache_write=3, long_prompt=(1000, prices.Price(4, 20)))
    assert price.of(Usage(100, 10, cache_read_tokens=50, cache_write_tokens=20)) == 30 * 2 + 25 + 60 + 100
    assert price.of(Usage(2000, 10)) == 8200
    assert price.at_worst(100, 10) == 400


def test_the_price_of_one_providers_model_is_not_lent_to_another():
    assert prices.look_up("openai", "gpt-5.4-mini").price
    assert prices.look_up("hosted_vllm", "gpt-5.4-mini").price is None


@pytest.mark.parametrize(
    "text",
    [
        "Models write `<think>` first, and `</think>` last.",
        "It ends at `</think>`.",
        "```xml\n<think>x</think>\n```",
        "R1 wraps its reasoning in <think> tags, and ends with </think> as a rule.",
        "a < b and List<int>",
    ],
)
def test_an_answer_that_merely_shows_a_tag_is_left_alone(text):
    assert reasoning.read(text).answer == text


@pytest.mark.parametrize(
    "text",
    [
        "SECRET with ``` left open</think>Use `y` now",
        "SECRET use `x</think>Use `y` now",
        "SECRET so it is 4 </think> Use `y` now",
        "<think> SECRET ``` </think>Use `y` now<think>SECRET</think>",
        "Use <think>SECRET</think>`y` now",
        "Use <think> a SECRET</think>`y` now",
        "[THINK]SECRET[/THINK]Use `y` now",
        "◁think▷SECRET◁/think▷Use `y` now",
        "<|channel|>analysis<|message|>SECRET<|end|><|start|>assistant<|channel|>final<|message|>Use `y` now",
    ],
)
def test_reasoning_is_found_however_it_is_marked(text):
    assert reasoning.read(text).answer == "Use `y` now"


@pytest.mark.parametrize(("name", "direct"), [("gpt-5.4-mini", True), ("gpt-5.6", False), ("unheard-of", False)])
async def test_openais_own_api_is_called_directly_where_chat_completions_will_do(name, direct):
    model = await Roster(ModelSettings(name=name), {"OPENAI_API_KEY": "some-key"}).describe(f"openai/{name}")
    assert (model.direct, model.api_key, bool(model.base_url)) == (direct, "some-key", direct)
