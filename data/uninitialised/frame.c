int read_int(void);
void print_int(int);

int twice(int n) {
    int result = n + n;
    return result;
}

int main(void) {
    int width, height, wide, high;
    width = read_int();
    if (width > 0)
        height = read_int();
    wide = twice(width);
    high = twice(height);
    print_int(wide);
    print_int(high);
}
