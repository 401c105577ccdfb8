"""What each task type does, as the page and the terminal tell it to a person."""

TASK_TYPES = {
    "hybrid_search": "Searches by words and by meaning. The usual choice.",
    "naive_search": "Searches by meaning alone, for when you do not know the documents’ wording.",
    "local_search": "Gathers what is said around the people, firms or things that it names.",
    "global_search": "Surveys the main themes of all the documents.",
    "chain_exploration": "Follows a name from one document to the next.",
    "deep_research": "Searches, reads, and searches again for what is missing. Slower.",
    "deeper_research": "Does deep research from several angles, and compares them. Slowest.",
    "each_document": "Puts the question to every document, and makes a table of the answers.",
    "table_query": "Filters, counts or computes over the documents’ tables.",
    "review": "Fills in a review table.",
    "reflection": "Searches nothing. It judges what the tasks that it waits for have found.",
    "reason": "Searches nothing. The model compares or concludes from the tasks that it waits for.",
    "tool": "Calls the tools that sourcebook was given.",
    "web_search": "Searches the web, and reads the pages.",
}
