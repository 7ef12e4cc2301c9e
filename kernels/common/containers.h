// The growing vector and the hash table of all compiled code. containers.pxd declares and describes them.
#pragma once

#include <Python.h>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <type_traits>

namespace dyetrace {

constexpr uint32_t NONE = 0xFFFFFFFF;

// Asking takes the GIL and a system call. A thread may pass the memory limit by this much before it does.
constexpr size_t BYTES_BETWEEN_CHECKS = 4 << 20;

// The limit does not see room until it is written, so a vector of this size grows by a quarter, and no longer doubles.
constexpr size_t LARGE_BYTES = 32 << 20;

// Throws if the memory limit has no room for so much more. Cython then raises the MemoryRefusal that is pending.
inline void require_memory(size_t bytes) {
    static thread_local size_t unchecked = 0;
    if ((unchecked += bytes) < BYTES_BETWEEN_CHECKS) return;
    unchecked = 0;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *memory = PyImport_ImportModule("dyetrace.kernels.common.memory");
    PyObject *granted = memory ? PyObject_CallMethod(memory, "require_growth", "n", Py_ssize_t(bytes)) : nullptr;
    Py_XDECREF(memory);
    Py_XDECREF(granted);
    PyGILState_Release(state);
    if (!granted) throw std::bad_alloc();
}

// As NumPy does for its arrays, and from the same size: a fault for every small page can cost more than the work.
inline void prefer_huge_pages([[maybe_unused]] void *start, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
    // It takes in the allocator's own words at both ends, since realloc cannot move a mapping that is split.
    size_t before = uintptr_t(start) % getpagesize();
    if (bytes >= 4 << 20) madvise(static_cast<char *>(start) - before, before + bytes + 16, MADV_HUGEPAGE);
#endif
}

inline void check_index([[maybe_unused]] size_t index, [[maybe_unused]] size_t size) {
#ifdef DYETRACE_CHECKED
    if (index < size) return;
    std::fprintf(stderr, "index %zu is outside a vector of %zu\n", index, size);
    std::abort();
#endif
}

struct Block {
    void *start;
    size_t bytes;
};

// Unlike std::vector it grows by realloc, which moves a large block without a copy, so it never needs room for two.
template <class T>
class Vector {
    T *items = nullptr;
    size_t count = 0, room = 0;

    __attribute__((noinline)) void grow(size_t needed) {
        size_t more = room * sizeof(T) < LARGE_BYTES ? room : room / 4;
        size_t larger = std::max({needed, size_t(4), room + more});
        require_memory((larger - room) * sizeof(T));
        void *moved = std::realloc(static_cast<void *>(items), larger * sizeof(T));
        if (!moved) throw std::bad_alloc();
        prefer_huge_pages(moved, larger * sizeof(T));
        items = static_cast<T *>(moved), room = larger;
    }

public:
    Vector() = default;
    Vector(const Vector &) = delete;
    Vector &operator=(const Vector &) = delete;
    ~Vector() { clear(), std::free(items); }

    size_t size() const { return count; }
    bool empty() const { return !count; }
    T *begin() { return items; }
    T *end() { return items + count; }
    T &operator[](size_t index) { return check_index(index, count), items[index]; }
    T &back() { return (*this)[count - 1]; }
    T pop() { return check_index(0, count), items[--count]; }
    void clear() { truncate(0); }

    void swap(Vector &other) {
        std::swap(items, other.items), std::swap(count, other.count), std::swap(room, other.room);
    }

    void push(T item) {
        if (__builtin_expect(count == room, 0)) grow(count + 1);
        items[count++] = item;
    }

    void truncate(size_t size) {
        for (size_t index = size; index < count; index++) items[index].~T();
        count = std::min(count, size);
    }

    void resize(size_t size) {
        if (size <= count) return truncate(size);
        if (size > room) grow(size);
        std::memset(static_cast<void *>(items + count), 0, (size - count) * sizeof(T));
        count = size;
    }

    void assign(size_t size, T item) {
        if (size > room) grow(size);
        std::fill_n(items, count = size, item);
    }

    Block release() {
        Block block{items, count * sizeof(T)};
        items = nullptr, count = room = 0;
        return block;
    }
};

struct Nothing {};

// Separate chaining through a vector of entries, so an entry keeps its number while the table grows.
template <class Key, class Value = Nothing>
class HashTable {
    static_assert(std::has_unique_object_representations_v<Key> && sizeof(Key) % 4 == 0,
                  "a key is compared as 32-bit words, so it may have neither padding nor floats");
    static constexpr size_t WORDS = sizeof(Key) / 4, FEWEST_BUCKETS = 16;

    struct Entry {
        Key key;
        uint32_t next;
        [[no_unique_address]] Value value;
    };
    Vector<Entry> entries;
    Vector<uint32_t> buckets;

    // Keys that differ only in the low byte of their last word get neighbouring buckets, and so share cache lines.
    uint32_t &bucket(const Key &key) {
        uint32_t words[WORDS];
        std::memcpy(words, &key, sizeof(Key));
        uint64_t mixed = 0;
        for (size_t index = 0; index < WORDS; index++)
            mixed = (mixed + (words[index] >> (index + 1 == WORDS ? 8 : 0))) * 0x9E3779B97F4A7C15;
        return buckets[((mixed >> 32) + words[WORDS - 1]) & (buckets.size() - 1)];
    }

    void link(uint32_t number) {
        uint32_t &first = bucket(entries[number].key);
        entries[number].next = first, first = number;
    }

    __attribute__((noinline)) void grow() {
        if (size() >= NONE / 2) throw std::bad_alloc();
        buckets.assign(std::max(FEWEST_BUCKETS, 4 * buckets.size()), NONE);
        for (uint32_t number = 0; number < size(); number++) link(number);
    }

public:
    size_t size() const { return entries.size(); }
    Key &key(size_t number) { return entries[number].key; }
    Value &value(size_t number) { return entries[number].value; }

    uint32_t find(const Key &key) {
        uint32_t number = buckets.empty() ? NONE : bucket(key);
        while (number != NONE && std::memcmp(&entries[number].key, &key, sizeof(Key))) number = entries[number].next;
        return number;
    }

    uint32_t add(Key key) {
        uint32_t number = find(key);
        if (number != NONE) return number;
        if (size() == buckets.size()) grow();
        entries.resize((number = size()) + 1);
        entries[number].key = key;
        link(number);
        return number;
    }

    bool insert(Key key) {
        size_t before = size();
        return add(key) == before;
    }

    // Keeps buckets for as many entries as it had, as the next use is likely to be similar.
    void clear() {
        while (buckets.size() > FEWEST_BUCKETS && buckets.size() > 4 * size()) buckets.truncate(buckets.size() / 4);
        std::fill(buckets.begin(), buckets.end(), NONE);
        entries.clear();
    }
};

}  // namespace dyetrace
