# What the points-to solver is given: objects, fields, and the uses and accesses of pointers.
#
# A *variable* is one value of the program in one calling context. An *object* is a variable of the source, a function,
# or the memory from one allocation in one context. A *field* is a member of one struct type, in whatever object.
# A *part* is an object that the solver makes: the heap memory that one cell owns, as `b->text` (see memory.pxi).

ctypedef i32 ObjectId
ctypedef i32 FieldId
ctypedef i32 TargetId  # a position in an object; see targets.pxi
ctypedef i32 CellId  # some bytes of an object; likewise
ctypedef i32 SetId  # a points-to set: ESCAPED, IN_LIBRARIES, one for each variable, and then two for each cell
ctypedef i32 Flag  # 0 or 1

cpdef enum:  # kinds of object
    ANY  # the one object, also numbered 0, that stands for all escaped ones. Its fields are told apart by name
    GLOBAL
    STACK
    HEAP
    FUNCTION
    OUTSIDE  # memory that unseen code made
    PRIVATE  # what a function that nothing calls is taken to be given. It shares nothing
    KEPT  # the one object that stands for the structs which libraries keep. It has no cells

cpdef enum:  # The program's fields are numbered after these.
    SAME_FIELD = -1  # in an offset: the result is in the field that the base was in
    NO_FIELD  # as for the characters of a string
    WORDS  # what NO_FIELD becomes in an access that may move a pointer, so that pointers and text stay apart

cpdef enum:  # The sets of variables are numbered after these.
    ESCAPED  # the objects of its members escape
    IN_LIBRARIES  # what libraries were given to keep
    FIRST_VARIABLE

cpdef enum:  # kinds of use
    OFFSET  # other = pointer + amount
    COPY  # other = pointer
    LOAD  # other = *pointer
    STORE  # *pointer = other
    STORE_NEW  # *pointer = malloc(), where nothing else uses the result


cdef struct Object:
    i32 kind  # ANY to KEPT, above
    i32 size  # in bytes, or UNBOUNDED
    i32 leading_array  # If a global struct starts with an array, this is the array's size. Otherwise it is 0.
    i32 instance  # of an allocation: the function, in one context, that makes it
    Flag is_once  # it is allocated at most once in each run of that instance
    # The solver fills in the rest.
    Flag has_escaped  # One of its targets is in ESCAPED, so it shares its fields with ANY.
    CellId last_cell  # its newest cell, which starts the list of them all, or NO_CELL
    i32 depth  # of a part: 1, and one more for each part that it hangs from. 0 for any other object
    # A part is named by the first allocation that it stood for. A part that a PRIVATE object is taken to point to has
    # that object here instead. Any other object has 0.
    ObjectId site


cdef struct Field:
    # This is the first field with the same offset and name, as in a base and a derived struct. Digits at the end of
    # a name are ignored.
    FieldId family
    i32 struct_type  # a number that the fields of one struct share
    # The solver fills in the rest.
    Flag is_used  # An offset has led to this field of ANY. Saturation alone does not set this.
    # A set that saturated twice holds NO_FIELD in place of this field. So in ANY, a load of no name also reads this
    # field, and a store of no name also writes it.
    Flag is_loose


# An operation that makes a pointer, or moves one through memory.
cdef struct Use:
    SetId pointer  # the variable whose targets it acts on
    i32 kind  # OFFSET to STORE_NEW, above
    SetId other  # the result, or what is stored
    i32 size  # the bytes that are loaded or stored, or those of the member that an offset leads to
    ObjectId site  # of STORE_NEW: the allocation
    # The rest is for an OFFSET.
    # MEMBER selects a member, and ARRAY selects one that is an array. ELEMENTS and BYTES shift by a constant, and
    # INDEX shifts by an unknown number of elements. They are defined in ir/operations.py.
    i32 how
    i32 amount  # in bytes. For an INDEX, those of one element
    FieldId field  # that it leads to
    Flag may_go_back  # The INDEX is a subtraction, as in `p - n`, or arithmetic with no index value.


# A load or store, of a pointer or of any other data.
cdef struct Access:
    SetId pointer
    # The size is in bytes. EXTENT means the rest of the array, field or object that the pointer points into. STRING
    # means the same, but from the start of an object it ends with the object's `leading_array`.
    i32 size
    Flag points  # what it moves may be a pointer
    i32 overwrites  # the bytes that are certain to lose what they held. UNBOUNDED for a whole string
    # The analysis added this store to put back what the same place held, after a check or a cleaning call.
    # It counts only where it is certain to overwrite.
    Flag puts_back


# The same structs as NumPy record types. Cython turns a struct into a dict, which names its members in order.
cdef Object blank_object
cdef Field blank_field
cdef Use blank_use
cdef Access blank_access

OBJECT = ir.record(" ".join(<dict>blank_object))
FIELD = ir.record(" ".join(<dict>blank_field))
USE = ir.record(" ".join(<dict>blank_use))
ACCESS = ir.record(" ".join(<dict>blank_access))
