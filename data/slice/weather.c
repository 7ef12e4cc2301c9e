int heat(int day), rain(int day);
void print_int(int);

int larger(int a, int b) {
    return a > b ? a : b;
}

void survey(int days) {
    int hottest = -99;
    int wettest = 0;
    for (int day = 0; day < days; day++) {
        hottest = larger(hottest, heat(day));
        wettest = larger(wettest, rain(day));
    }
    print_int(hottest);
    print_int(wettest);
}
