"""The growing vector and the hash table of all compiled code.

Growth is charged to the memory limit, and raises MemoryError if that or the machine has no room. It may move the
items, so keep an index and not a pointer. Neither type can be copied: pass it by reference.
"""

from dyetrace.kernels.common.numbers cimport u32


cdef extern from "kernels/common/containers.h" namespace "dyetrace" nogil:
    cdef struct Block:
        void *start
        size_t bytes

    cdef cppclass Vector[T]:
        size_t size()
        bint empty()
        T &operator[](size_t index)
        T &back()
        T *begin()
        T *end()
        void push(T item) except +
        T pop()
        void resize(size_t size) except +  # new items are zero bytes, which is also an empty vector or table
        void assign(size_t size, T item) except +
        void truncate(size_t size)
        void clear()
        void swap(Vector[T] &other)
        Block release()  # for `as_array`; leaves the vector empty

    # Entries are numbered from 0 in order of arrival. A key is an integer, or a struct of integers without padding.
    cdef cppclass HashTable[Key, Value=*]:
        size_t size()
        u32 find(const Key &key)  # the entry's number, or NONE
        u32 add(Key key) except +  # the entry's number; a new one's value is zero bytes
        bint insert(Key key) except +  # like `add`, but says whether the key is new
        Key &key(size_t number)
        Value &value(size_t number)
        void clear()


cdef object as_array(Block block, object dtype)
