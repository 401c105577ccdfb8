"""What a model costs: from the `prices` setting, or else from the list that genai-prices ships."""

from dataclasses import dataclass
from typing import Any

from ..settings import Settings
from .exchange import Provider

_LIST_NAMES = {
    "azure_openai": "azure",
    "google_genai": "google",
    "google_vertexai": "google",
    "xai": "x-ai",
    "mistralai": "mistral",
    "bedrock": "aws",
    "bedrock_converse": "aws",
}


@dataclass
class Price:
    given: tuple[float, float] | None = None  # USD a million tokens: in, out
    listed: Any = None  # genai-prices' own record of the model

    @property
    def known(self) -> bool:
        return self.given is not None or self.listed is not None

    def of(
        self, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0
    ) -> float | None:
        if self.given is not None:
            return (input_tokens * self.given[0] + output_tokens * self.given[1]) / 1e6
        if self.listed is None:
            return None
        cache_read = min(cache_read, input_tokens)
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cache_read_tokens=cache_read,
            cache_write_tokens=min(cache_write, input_tokens - cache_read),
        )
        return float(self.listed.model.calc_price(usage, self.listed.provider).total_price)

    def most(self, input_tokens: int, output_tokens: int) -> float:
        """A provider may write the whole prompt to its cache, which can cost more than reading it."""
        return max(self.of(input_tokens, output_tokens, 0, written) or 0.0 for written in (0, input_tokens))


def price_of(provider: Provider, settings: Settings) -> Price:
    """Blocks the first time, while the list loads."""
    for name in (provider.name, provider.model):
        if name in settings.prices:
            return Price(settings.prices[name])
    # An open model under its tag or repository name costs what its host asks, which no list knows.
    if provider.vendor == "ollama" or (provider.vendor is None and set(provider.model) & set(":/")):
        return Price()
    import genai_prices

    vendor = _LIST_NAMES.get(provider.vendor or "", provider.vendor)
    try:
        return Price(listed=genai_prices.calc_price(genai_prices.Usage(), provider.model, provider_id=vendor))
    except LookupError:
        return Price()
