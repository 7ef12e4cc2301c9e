struct pair { int *first, *second; };

void fill(struct pair *s) {
    int x, y;
    struct pair *t = s;
    s->first = &x;
    s->second = &y;
    int *p = t->first;
    int *q = t->second;
}
