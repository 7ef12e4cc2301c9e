from os import system
from types import SimpleNamespace


def wrap(text, note):
    return SimpleNamespace(text=text, note=note)


def handle(request):
    first = wrap(request, "from the client")
    second = wrap("ls", request)
    print(first.text)
    system(second.text)
