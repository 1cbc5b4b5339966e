// What `tilescope cc` turns launches and device declarations into.
#pragma once

#if defined __CUDACC__ && defined __cplusplus

#include "abi.h"

#include <stdlib.h>
#include <type_traits>
#include <utility>

extern "C" int __ts_on_device(void);

// The emulator does not watch these, as they handle memory that device code may not touch. With
// clang, `step` passes over them too.
#ifdef __clang__
#define __TS_UNWATCHED __attribute__((no_sanitize("thread"), nodebug))
#else
#define __TS_UNWATCHED __attribute__((no_sanitize("thread")))
#endif

namespace __ts {

template <size_t> struct index {};
template <size_t N> index<N> &no_argument();

template <size_t N, class First, class... Rest> struct nth : nth<N - 1, Rest...> {};
template <class First, class... Rest> struct nth<0, First, Rest...> { typedef First type; };

// g++ can leave `restrict` on a parameter in a function's type, which then matches no kernel.
template <class T> struct unrestrict { typedef T type; };
template <class T> struct unrestrict<T *__restrict__> { typedef T *type; };
template <class T> using unrestricted = typename unrestrict<std::remove_cv_t<T>>::type;

// The kernel that a launch chose. Where arguments were left out, a derived type gets them.
template <class Function> struct signature;
template <class... P> struct signature<void(P...)> {
    typedef void type(P...);
    template <size_t N> using parameter = typename nth<N, P..., void>::type;
    enum { required = sizeof...(P) };
};
template <size_t N, class Signature> using parameter = typename Signature::template parameter<N>;

// As on a GPU, an argument travels as bytes, and no thread copies or destroys it. The ABI passes
// a class that would notice by its address.
template <size_t, class T> struct argument {
    static constexpr bool copies = std::is_copy_constructible<T>::value;
    typedef std::conditional_t<copies, const T &, T &&> source;
    static constexpr bool is_plain = std::is_trivially_constructible<T, source>::value;
    typedef std::conditional_t<is_plain, T, const T &> passed;
    typedef std::conditional_t<is_plain, source, const T &> read;
    alignas(T) unsigned char bytes[sizeof(T)];
};

__attribute__((always_inline)) __TS_UNWATCHED inline void copy(void *to, const void *from,
                                                               size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

template <class Indices, class... P> struct closure;
template <size_t... I, class... P>
struct closure<std::index_sequence<I...>, P...> : argument<I, P>... {
    void (*kernel)();

    __TS_UNWATCHED static void *capture(void (*kernel)(), void **arguments) {
        closure *made = (closure *)aligned_alloc(alignof(closure), sizeof(closure));
        if (!made)
            abort();
        made->kernel = kernel;
        int each[] = {0, (copy(made->argument<I, P>::bytes, arguments[I], sizeof(P)), 0)...};
        (void)each, (void)arguments;
        return made;
    }

    __TS_UNWATCHED static void enter(void *shared) {
        closure own;
        copy(&own, shared, sizeof own);
        ((void (*)(typename argument<I, P>::passed...))own.kernel)(
            static_cast<typename argument<I, P>::read>(*(P *)own.argument<I, P>::bytes)...);
    }
};

// A reference travels as an address.
template <class T>
using stored = std::conditional_t<std::is_reference<T>::value, std::remove_reference_t<T> *, T>;
template <class... P> using closure_of = closure<std::index_sequence_for<P...>, stored<P>...>;

template <class... P> closure_of<P...> *closure_for(void (*)(P...));

__TS_UNWATCHED inline void release(void *closure) {
    free(closure);
}

// Takes the first I arguments, and adds the default of the next.
template <class Chosen, class Indices, class... P> struct launcher;
template <class Chosen, size_t Given, class... P> struct last_launcher {
    __ts_launch request;

    __TS_UNWATCHED void operator()(P... values) {
        void *places[] = {(void *)__builtin_addressof(values)..., nullptr};
        const bool is_reference[] = {std::is_reference<P>::value..., false};
        void *arguments[sizeof...(P) + 1];
        for (size_t i = 0; i != sizeof...(P); i++)
            arguments[i] = is_reference[i] ? &places[i] : places[i];
        request.enter = closure_of<P...>::enter;
        request.release = release;
        request.closure = closure_of<P...>::capture(request.kernel, arguments);
        __ts_submit(&request);
    }
};

template <class Chosen, size_t Given, class... P>
using launcher_from = std::conditional_t<Given == sizeof...(P), last_launcher<Chosen, Given, P...>,
                                         launcher<Chosen, std::make_index_sequence<Given>, P...>>;

template <class Chosen, size_t... I, class... P>
struct launcher<Chosen, std::index_sequence<I...>, P...>
    : launcher_from<Chosen, sizeof...(I) + 1, P...> {
    typedef launcher_from<Chosen, sizeof...(I) + 1, P...> next;
    using next::operator();

    __TS_UNWATCHED void operator()(typename nth<I, P...>::type... values) {
        next::operator()(static_cast<typename nth<I, P...>::type &&>(values)...,
                         Chosen::get(index<sizeof...(I)>()));
    }
};

// dim3's constructors are inlined, which would split the launch's line in two for `next`.
struct shape {
    unsigned x, y, z;
    __TS_UNWATCHED shape(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    template <class T, class = std::enable_if_t<std::is_class<std::decay_t<T>>::value &&
                                                std::is_convertible<T, dim3>::value>>
    __TS_UNWATCHED shape(T &&value) {
        dim3 converted = value;
        x = converted.x, y = converted.y, z = converted.z;
    }
};

// `Chosen` says nothing of a pointer that merely has a kernel's name.
template <class Chosen, class... P>
using signature_of = std::conditional_t<std::is_base_of<signature<void(P...)>, Chosen>::value,
                                        Chosen, signature<void(P...)>>;

template <class Chosen, class... P>
__TS_UNWATCHED auto launch_kernel(void (*kernel)(P...), const shape &grid, const shape &block,
                                  size_t shared, cudaStream_t stream) {
    launcher_from<signature_of<Chosen, P...>, signature_of<Chosen, P...>::required, P...> made;
    made.request = {{grid.x, grid.y, grid.z},
                    {block.x, block.y, block.z},
                    shared,
                    (void *)stream,
                    (void (*)())kernel};
    return made;
}

// For a single function, or a pointer.
template <class Chosen, class Function>
__TS_UNWATCHED auto launch(Function *kernel, shape grid, shape block, size_t shared = 0,
                           cudaStream_t stream = 0) {
    return launch_kernel<Chosen>(kernel, grid, block, shared, stream);
}

template <class Chosen>
__TS_UNWATCHED auto launch_chosen(typename Chosen::type *kernel, shape grid, shape block,
                                  size_t shared = 0, cudaStream_t stream = 0) {
    return launch_kernel<Chosen>(kernel, grid, block, shared, stream);
}

// For a template or overloads. The empty pack makes it the second choice.
template <class Chosen, class... None>
__TS_UNWATCHED auto launch(typename Chosen::type *kernel, shape grid, shape block,
                           size_t shared = 0, cudaStream_t stream = 0, None...) {
    return launch_kernel<Chosen>(kernel, grid, block, shared, stream);
}

// The records of abi.h. To name `done` is to make one, with no code and no local variable.

template <class T, const T *> struct use {
    enum { done = 1 };
};

template <class About> struct kernel_record {
    typedef std::remove_pointer_t<decltype(closure_for(About::address()))> closure;
    static void *capture(void **arguments) {
        return closure::capture((void (*)())__ts_kernel_.address, arguments);
    }
    static const __ts_kernel __ts_kernel_;
};
template <class About>
__attribute__((used)) const __ts_kernel kernel_record<About>::__ts_kernel_ = {
    (void (*)())About::address(), About::name(), capture, closure::enter, release};
template <class About> using list_kernel = use<__ts_kernel, &kernel_record<About>::__ts_kernel_>;

template <class About> struct variable_record { static const __ts_variable __ts_variable_; };
template <class About>
__attribute__((used)) const __ts_variable variable_record<About>::__ts_variable_ = About::get();
template <class About>
using list_variable = use<__ts_variable, &variable_record<About>::__ts_variable_>;

template <class T>
constexpr __ts_variable describe(const volatile void *address, size_t size, const char *name,
                                 int space) {
    return {address,
            size,
            sizeof(std::remove_all_extents_t<T>),
            {std::extent<T, 0>::value, std::extent<T, 1>::value, std::extent<T, 2>::value,
             std::extent<T, 3>::value},
            name,
            space};
}

template <class T> constexpr __ts_variable describe(T &variable, const char *name, int space) {
    return describe<T>(__builtin_addressof(variable), sizeof(T), name, space);
}

template <class Reference> struct dynamic {};
template <class T> constexpr __ts_variable describe(dynamic<T &>, const char *name, int space) {
    return describe<T>(__ts_dynamic_shared, 0, name, space);
}

} // namespace __ts

#undef __TS_UNWATCHED

#endif
