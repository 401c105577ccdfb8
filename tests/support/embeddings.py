"""An embedding endpoint on loopback."""

from support.sites import Served, Site


def embedding_site(path="/v1/embeddings", most=2048, refusal="Too many inputs.", tls=None):
    """A text's vector is its length and 1. A batch of over `most` texts is refused."""

    def respond():
        texts = site.visits[-1].body["input"]
        if len(texts) > most:
            return Served({"error": {"message": refusal}}, "application/json", 400)
        data = [{"index": at, "embedding": [len(text), 1]} for at, text in enumerate(texts)]
        return Served({"data": data[::-1]}, "application/json")

    site = Site({path: respond}, tls)
    return site
