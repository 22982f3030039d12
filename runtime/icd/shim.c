/* The library that an ICD loader opens. It hands every call to Python, which it starts in a C program.
 *
 * It uses no headers and links to nothing, so it builds in milliseconds wherever pip works. shim.py defines
 * the PYTHON_ strings, and SLOTS(X), which applies X to the number of each dispatch slot.
 */

typedef long word;
typedef void PyObject;

void *dlopen(const char *, int), *dlsym(void *, const char *);
char *setlocale(int, const char *), *strdup(const char *);
int __cxa_atexit(void (*)(void *), void *, void *), dprintf(int, const char *, ...), getpid(void);
int pause(void), strcmp(const char *, const char *);
void free(void *);
enum { RTLD_NOW = 2, RTLD_GLOBAL = 0x100, LC_CTYPE = 0 };
enum { CL_OUT_OF_RESOURCES = -5, CL_PLATFORM_NOT_FOUND_KHR = -1001 };

#define STABLE_ABI(X)                                                  \
    X(int, Py_AddPendingCall, int (*)(void *), void *)                 \
    X(__WCHAR_TYPE__ *, Py_DecodeLocale, const char *, void *)         \
    X(void, Py_DecRef, PyObject *)                                     \
    X(void, Py_InitializeEx, int)                                      \
    X(int, Py_IsInitialized, void)                                     \
    X(void, Py_SetProgramName, const __WCHAR_TYPE__ *)                 \
    X(void, PyErr_Fetch, PyObject **, PyObject **, PyObject **)        \
    X(void, PyErr_NormalizeException, PyObject **, PyObject **, PyObject **) \
    X(void, PyErr_Print, void)                                         \
    X(void, PyErr_Restore, PyObject *, PyObject *, PyObject *)         \
    X(void *, PyEval_SaveThread, void)                                 \
    X(int, PyGILState_Ensure, void)                                    \
    X(void, PyGILState_Release, int)                                   \
    X(PyObject *, PyImport_ImportModule, const char *)                 \
    X(int, PyList_Append, PyObject *, PyObject *)                      \
    X(word, PyList_Size, PyObject *)                                   \
    X(word, PyLong_AsLong, PyObject *)                                 \
    X(PyObject *, PyObject_CallFunction, PyObject *, const char *, ...) \
    X(PyObject *, PyObject_CallMethod, PyObject *, const char *, const char *, ...)

/* These are found with Python, which links to them. The first two are behind pthread_cleanup_push and _pop. */
#define C_LIBRARY(X)                                                   \
    X(void, _pthread_cleanup_push, word[4], void (*)(void *), void *)  \
    X(void, _pthread_cleanup_pop, word[4], int)                        \
    X(int, fegetenv, void *)                                           \
    X(int, fesetenv, const void *)
#define FE_DFL_ENV ((const void *)-1)

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
STABLE_ABI(DECLARE) C_LIBRARY(DECLARE)

/* dispatch.py fills these in. An argument is named by its index, and 0 means that there is none. */
static struct slot {
    PyObject *function; /* takes the address of the arguments; returns a status, or a pointer */
    word status_argument;
    word event_argument;
    word is_cleanup;
} slots[SLOT_COUNT];

static PyObject *module, *interruptions;
static int embedding_process;

static int raise_interruption(void *unused) {
    PyObject *nothing = PyObject_CallMethod(module, "raise_interruption", 0);
    Py_DecRef(nothing);
    return nothing ? 0 : -1;
}

/* A signal handler's exception, such as KeyboardInterrupt, cannot cross C. It is raised once the call is over. */
static void keep_interruption(void) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyList_Append(interruptions, value);
    Py_DecRef(type), Py_DecRef(value), Py_DecRef(traceback);
}

/* Python ends its daemon threads as it shuts down. Unwinding through PyOpenCL's C++ would abort the process. */
static void stay_until_exit(void *unused) {
    while (!Py_IsInitialized()) pause();
}

/* Python folds a kernel's constants, so it must not have the caller's rounding, traps or flushing of subnormals. */
typedef word float_environment[8];

static void use_default_floats(float_environment callers) {
    fegetenv(callers);
    fesetenv(FE_DFL_ENV);
}

static word call_python(const struct slot *slot, word *arguments) {
    float_environment callers;
    use_default_floats(callers);
    word cleanup[4];
    _pthread_cleanup_push(cleanup, stay_until_exit, 0);
    int gil = PyGILState_Ensure();
    PyObject *type, *value, *traceback, *result = 0;
    PyErr_Fetch(&type, &value, &traceback); /* objects are released while exceptions unwind */
    /* The function catches everything from its first statement on, so one that raised has done nothing. */
    for (int attempt = 0; attempt < 2 && !result; attempt++)
        if (!(result = PyObject_CallFunction(slot->function, "l", arguments))) keep_interruption();
    word answer = result ? PyLong_AsLong(result) : CL_OUT_OF_RESOURCES;
    Py_DecRef(result);
    if (PyList_Size(interruptions)) Py_AddPendingCall(raise_interruption, 0);
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(gil);
    _pthread_cleanup_pop(cleanup, 0);
    fesetenv(callers);
    return answer;
}

/* Python cannot run once it is shutting down, nor in a C program's forked child. Destructors still call us. */
static int python_runs(void) { return Py_IsInitialized() && (!embedding_process || embedding_process == getpid()); }

static word call(const struct slot *slot, word *arguments) {
    int *status = slot->status_argument ? (int *)arguments[slot->status_argument] : 0;
    word answer = slot->is_cleanup ? 0 : CL_OUT_OF_RESOURCES;
    if (status) *status = 0;
    if (python_runs())
        answer = call_python(slot, arguments);
    else if (slot->event_argument && arguments[slot->event_argument])
        *(word *)arguments[slot->event_argument] = arguments[0]; /* any handle can be released */
    if (!slot->status_argument || answer >= 0) return answer;
    if (status) *status = (int)answer;
    return 0;
}

/* Every OpenCL argument is an integer or a pointer, and 64-bit Linux passes each as one word. Reading more
 * words than a caller passed reads its stack frame, which is harmless. */
#define ENTRY(n)                                                                                            \
    static word entry##n(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j,    \
                         word k, word l, word m, word o) {                                                  \
        return call(&slots[n], (word[]){a, b, c, d, e, f, g, h, i, j, k, l, m, o});                         \
    }
SLOTS(ENTRY)

#define ADDRESS(n) entry##n,
static void *const dispatch[] = {SLOTS(ADDRESS)};

static void stop_python(void *unused) {
    if (!python_runs()) return;
    float_environment callers;
    use_default_floats(callers);
    int gil = PyGILState_Ensure();
    Py_DecRef(PyObject_CallMethod(module, "stop_embedded", 0));
    PyGILState_Release(gil);
    fesetenv(callers);
}

static int find_python(void) {
    void *library = 0;
    if (!dlsym(0, "Py_IsInitialized") && !(library = dlopen(PYTHON_LIBRARY, RTLD_NOW | RTLD_GLOBAL))) {
        dprintf(2, "oclfpga: C programs need the shared library %s; on Debian and Ubuntu, install %s\n",
                PYTHON_LIBRARY, PYTHON_PACKAGE);
        return 0;
    }
#define FIND(result, name, ...) name = dlsym(library, #name);
    STABLE_ABI(FIND) C_LIBRARY(FIND)
    return 1;
}

static void start_python(void) {
    char *locale = strdup(setlocale(LC_CTYPE, 0));
    int *utf8_mode = dlsym(0, "Py_UTF8Mode");
    if (utf8_mode) *utf8_mode = 1;
    Py_SetProgramName(Py_DecodeLocale(PYTHON_PROGRAM, 0)); /* which finds the virtual environment */
    Py_InitializeEx(0);
    PyEval_SaveThread();
    setlocale(LC_CTYPE, locale);
    free(locale);
    embedding_process = getpid();
}

/* A Python program of another environment borrows our packages, after its own. */
static PyObject *import_driver(void) {
    const char *name = "oclfpga.runtime.icd.dispatch";
    PyObject *found = PyImport_ImportModule(name);
    if (found) return found;
    PyErr_Restore(0, 0, 0);
    PyObject *site = PyImport_ImportModule("site");
    if (!site || !PyObject_CallMethod(site, "addsitedir", "s", PYTHON_SITE)) return 0;
    return PyImport_ImportModule(name);
}

static int attach(void) {
    if (!find_python()) return 0;
    float_environment callers;
    use_default_floats(callers);
    if (!Py_IsInitialized()) start_python();
    int gil = PyGILState_Ensure();
    if ((module = import_driver()))
        interruptions = PyObject_CallMethod(module, "attach", "lli", dispatch, slots, embedding_process);
    if (!interruptions) PyErr_Print();
    PyGILState_Release(gil);
    fesetenv(callers);
    if (interruptions && embedding_process) __cxa_atexit(stop_python, 0, 0);
    return interruptions != 0;
}

int clIcdGetPlatformIDsKHR(word capacity, word platforms, word count) {
    if (!interruptions && !attach()) return CL_PLATFORM_NOT_FOUND_KHR;
    return (int)call(&slots[0], (word[]){capacity, platforms, count});
}

int clGetPlatformInfo(word platform, word name, word capacity, word value, word size) {
    return (int)call(&slots[1], (word[]){platform, name, capacity, value, size});
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return clIcdGetPlatformIDsKHR;
    return strcmp(name, "clGetPlatformInfo") ? 0 : clGetPlatformInfo;
}
