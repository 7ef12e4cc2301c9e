void finish(FILE *f, int last) {
    if (last)
        fclose(f);
}

void copy(void) {
    FILE *log = fopen("log", "w");
    finish(log, rand());
    fputs("done", log);
}

void touch(void) {
    FILE *mark = fopen("mark", "w");
    fputs("here", mark);
    finish(mark, 1);
}
