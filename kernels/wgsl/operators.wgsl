// The operators of the collectives and the measures. operators.pxd is their twin, and gives the encodings.
// A value is 64 bits: x is the low half. Where `code` is a constant, the compiler keeps only its case.
// Floats travel as bits and meet only `+` and `*`, one at a time, which every device rounds the same way.

alias Value = vec2<u32>;

const F32_SIGN = 0x80000000u;
const F32_EXPONENT = 0x7F800000u;
const F32_NAN = 0x7FC00000u;
const F32_ONE = 0x3F800000u;
const F32_TWO = 0x40000000u;
const F32_DOUBLING = 0x00800000u;

fn identity(code: u32) -> Value {
    switch code {
        case MIN_U32, MAX_F32: { return Value(NONE, 0u); }
        case MIN_U64: { return Value(NONE, NONE); }
        case MUL_U64: { return Value(1u, 0u); }
        case ADD_F32: { return Value(F32_SIGN, 0u); }
        case MIN_F32: { return Value(~F32_SIGN, 0u); }
        case MUL_SCALED: { return Value(F32_ONE, 0u); }
        default: { return Value(0u, 0u); }
    }
}

fn combine(code: u32, a: Value, b: Value) -> Value {
    switch code {
        case ADD_U32: { return Value(a.x + b.x, 0u); }
        case MAX_U32: { return Value(max(a.x, b.x), 0u); }
        case MIN_U32: { return Value(min(a.x, b.x), 0u); }
        case ADD_U64: { return Value(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x)); }
        case MAX_U64: { return select(b, a, greater(a, b)); }
        case MIN_U64: { return select(a, b, greater(a, b)); }
        case MUL_U64: { return Value(a.x * b.x, high_product(a.x, b.x) + a.x * b.y + a.y * b.x); }
        case ADD_F32: { return Value(flush(bits_of(bitcast<f32>(flush(a.x)) + bitcast<f32>(flush(b.x)))), 0u); }
        case MAX_F32: { return select(b, a, total_order(a.x) > total_order(b.x)); }
        case MIN_F32: { return select(a, b, total_order(a.x) > total_order(b.x)); }
        case ADD_SCALED: { return add_scaled(select(b, a, a.y > b.y), select(a, b, a.y > b.y)); }
        default: { return mul_scaled(a, b); }
    }
}

fn greater(a: Value, b: Value) -> bool {
    return (a.y > b.y) | ((a.y == b.y) & (a.x > b.x));
}

fn high_product(a: u32, b: u32) -> u32 {
    let low = (a & 0xFFFFu) * (b & 0xFFFFu);
    let middle = (a >> 16u) * (b & 0xFFFFu) + (low >> 16u);
    let other = (a & 0xFFFFu) * (b >> 16u) + (middle & 0xFFFFu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u);
}

fn bits_of(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits, F32_NAN, (bits & ~F32_SIGN) > F32_EXPONENT);
}

fn flush(bits: u32) -> u32 {
    return select(bits, bits & F32_SIGN, (bits & F32_EXPONENT) == 0u);
}

fn total_order(bits: u32) -> u32 {
    return bits ^ select(F32_SIGN, NONE, bits >= F32_SIGN);
}

fn add_scaled(larger: Value, smaller: Value) -> Value {
    let shift = larger.y - smaller.y;
    let aligned = select(smaller.x - shift * F32_DOUBLING, 0u, shift >= NEGLIGIBLE_SHIFT);
    return Value(bits_of(bitcast<f32>(larger.x) + bitcast<f32>(aligned)), larger.y);
}

fn mul_scaled(a: Value, b: Value) -> Value {
    let mantissa = bits_of(bitcast<f32>(a.x) * bitcast<f32>(b.x));
    let carry = u32((mantissa & F32_EXPONENT) == F32_TWO);
    return Value(mantissa - carry * F32_DOUBLING, a.y + b.y + carry);
}
