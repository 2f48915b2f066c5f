from django.contrib.postgres.search import SearchQuery, SearchRank

from .models import Article


def search(words, language):
    query = SearchQuery(words, config=language, search_type="websearch")
    found = Article.objects.filter(language=language, vector=query)
    return found.annotate(rank=SearchRank("vector", query)).order_by("-rank")[:10]
