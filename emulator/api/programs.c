// An instantiated graph: its nodes, in an order in which one stream can do them.
#include "emulator/api/graphs.h"
#include "emulator/api/launches.h"
#include "emulator/api/order.h"
#include "emulator/api/streams.h"

typedef struct {
    size_t count;
    tsrt_condition *conditions;
    struct {
        const void *node; // Only a name: the graph may be gone.
        tsrt_task task;
        size_t index, edge_count; // These and `after` count the graph's nodes, and not the steps.
        size_t *after;
    } steps[];
} sequence;

// The object of a conditional node's task.
typedef struct {
    const tsrt_condition *condition;
    cudaGraphConditionalNodeType type;
    unsigned count;
    sequence *bodies[];
} choice;

struct CUgraphExec_st {
    sequence *whole;
    tsrt_moment *last_end; // Each launch follows the one before, in whichever stream that is.
};

static void finish_sequence(void *object) {
    sequence *own = object;
    for (size_t index = 0; index < own->count; index++) {
        tsrt_drop(own->steps[index].task.object);
        tsrt_drop(own->steps[index].after);
    }
}

static void finish_choice(void *object) {
    choice *own = object;
    for (unsigned index = 0; index < own->count; index++)
        tsrt_drop(own->bodies[index]);
}

static void finish_program(void *program) {
    tsrt_drop(((cudaGraphExec_t)program)->whole);
    tsrt_drop(((cudaGraphExec_t)program)->last_end);
}

static const tsrt_kind SEQUENCE = {finish_sequence}, CHOICE = {finish_choice},
                       PROGRAM = {finish_program};

static void follow_with_copy(const tsrt_task *task) {
    tsrt_retain(task->object);
    tsrt_follow_with(*task);
}

static void unfold(const sequence *own) {
    for (tsrt_condition *each = own->conditions; each; each = each->next)
        if (each->has_first_value)
            each->value = each->first_value;
    tsrt_fork *fork = tsrt_new_fork(own->count);
    for (__auto_type step = own->steps; step < own->steps + own->count; step++) {
        if (fork)
            tsrt_follow_with(tsrt_entering_task(fork));
        for (size_t edge = 0; fork && edge < step->edge_count; edge++)
            tsrt_follow_with(tsrt_following_task(fork, step->after[edge]));
        follow_with_copy(&step->task);
        if (fork)
            tsrt_follow_with(tsrt_leaving_task(fork, step->index));
    }
    tsrt_drop(fork);
}

static void perform_sequence(const tsrt_task *task) {
    unfold(task->object);
}

static void perform_choice(const tsrt_task *task) {
    const choice *own = task->object;
    unsigned body =
        own->type == cudaGraphCondTypeSwitch ? own->condition->value : !own->condition->value;
    if (body >= own->count)
        return;
    unfold(own->bodies[body]);
    if (own->type == cudaGraphCondTypeWhile)
        follow_with_copy(task);
}

static sequence *arrange(cudaGraph_t graph);

// False if a graph inside it has a cycle.
static bool make_step(tsrt_task *task, cudaGraphNode_t node) {
    *task = node->task;
    if (task->type == cudaGraphNodeTypeGraph) {
        task->perform = perform_sequence;
        task->object = node->bodies ? arrange(node->bodies[0]) : tsrt_retain(task->object);
        return task->object;
    }
    if (task->type != cudaGraphNodeTypeConditional) {
        tsrt_retain(task->object);
        return true;
    }
    choice *own = tsrt_create(&CHOICE, sizeof *own + node->body_count * sizeof(sequence *));
    *own = (choice){task->object, node->condition, node->body_count};
    task->object = own;
    task->perform = perform_choice;
    for (unsigned index = 0; index < own->count; index++)
        if (!(own->bodies[index] = arrange(node->bodies[index])))
            return false;
    return true;
}

static bool can_go(cudaGraphNode_t node, const bool *is_placed) {
    for (size_t edge = 0; edge < node->after.count; edge++)
        if (!is_placed[node->after.items[edge]->index])
            return false;
    return !is_placed[node->index];
}

static size_t *indices_of(tsrt_nodes nodes) {
    size_t *indices = tsrt_create(NULL, nodes.count * sizeof *indices);
    for (size_t index = 0; index < nodes.count; index++)
        indices[index] = nodes.items[index]->index;
    return indices;
}

// NULL if it has a cycle. Nodes are mostly made in order, so one round mostly places them all.
static sequence *arrange(cudaGraph_t graph) {
    size_t count = graph->nodes.count;
    sequence *own = tsrt_create(&SEQUENCE, sizeof *own + count * sizeof *own->steps);
    own->conditions = graph->conditions;
    bool *is_placed = tsrt_create(NULL, count), is_sound = true;
    while (is_sound && own->count < count) {
        size_t before = own->count;
        for (size_t index = 0; index < count; index++) {
            cudaGraphNode_t node = graph->nodes.items[index];
            if (can_go(node, is_placed)) {
                is_placed[index] = true;
                own->steps[own->count] = (__typeof__(*own->steps)){
                    node, .index = index, node->after.count, indices_of(node->after)};
                is_sound &= make_step(&own->steps[own->count++].task, node);
            }
        }
        is_sound &= own->count > before;
    }
    tsrt_drop(is_placed);
    if (is_sound)
        return own;
    tsrt_drop(own);
    return NULL;
}

static cudaError_t check(cudaGraphExec_t program) {
    return tsrt_valid_if(tsrt_is_handle(&PROGRAM, program));
}

static cudaError_t instantiate(cudaGraphExec_t *program, cudaGraph_t graph) {
    sequence *whole = arrange(graph);
    if (!whole)
        return cudaErrorInvalidValue;
    *program = tsrt_issue(tsrt_create(&PROGRAM, sizeof **program));
    (*program)->whole = whole;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *program, cudaGraph_t graph,
                                 unsigned long long flags) {
    (void)flags;
    return TSRT_CALL(tsrt_valid_if(program) ?: tsrt_check_graph(graph) ?: instantiate(program, graph));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *program, cudaGraph_t graph,
                                          unsigned long long flags) {
    return cudaGraphInstantiate(program, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t program) {
    return TSRT_CALL(check(program) ?: (tsrt_withdraw(program), cudaSuccess));
}

cudaError_t cudaGraphUpload(cudaGraphExec_t program, cudaStream_t stream) {
    return TSRT_CALL(check(program) ?: tsrt_find_stream(&stream));
}

static cudaError_t launch(cudaGraphExec_t program, cudaStream_t stream) {
    tsrt_task whole = {cudaGraphNodeTypeGraph, tsrt_retain(program->whole), perform_sequence};
    if (stream->capture)
        return tsrt_submit(stream, whole);
    tsrt_moment *earlier_end = program->last_end, *end = tsrt_new_moment();
    program->last_end = tsrt_retain(end);
    if (earlier_end)
        tsrt_enqueue(stream, (tsrt_task){cudaGraphNodeTypeWaitEvent, earlier_end});
    cudaError_t error = tsrt_submit(stream, whole);
    tsrt_enqueue(stream, tsrt_recording_task(end));
    tsrt_drop(end);
    return error;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t program, cudaStream_t stream) {
    return TSRT_CALL(check(program) ?: tsrt_find_stream(&stream) ?: launch(program, stream));
}

// A launch that is still queued keeps the sequence that it was given.
static cudaError_t replace(cudaGraphExec_t program, sequence *changed, cudaError_t error) {
    tsrt_drop(error ? changed : program->whole);
    if (!error)
        program->whole = changed;
    return error;
}

static cudaError_t change_kernel(cudaGraphExec_t program, const void *node,
                                 const cudaKernelNodeParams *kernel) {
    const sequence *old = program->whole;
    sequence *changed = tsrt_create(&SEQUENCE, sizeof *old + old->count * sizeof *old->steps);
    *changed = *old;
    cudaError_t error = cudaErrorInvalidValue;
    for (size_t index = 0; index < old->count; index++) {
        changed->steps[index] = old->steps[index];
        tsrt_retain(old->steps[index].task.object);
        tsrt_retain(old->steps[index].after);
        if (old->steps[index].node == node)
            error = tsrt_change_kernel_task(&changed->steps[index].task, kernel);
    }
    return replace(program, changed, error);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t program, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *kernel) {
    return TSRT_CALL(check(program) ?: change_kernel(program, node, kernel));
}

static cudaError_t update(cudaGraphExec_t program, cudaGraph_t graph,
                          cudaGraphExecUpdateResultInfo *outcome) {
    const sequence *old = program->whole;
    sequence *changed = arrange(graph);
    *outcome = (cudaGraphExecUpdateResultInfo){0};
    if (!changed || changed->count != old->count)
        outcome->result = cudaGraphExecUpdateErrorTopologyChanged;
    for (size_t index = 0; !outcome->result && index < old->count; index++) {
        if (changed->steps[index].task.type != old->steps[index].task.type)
            *outcome = (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateErrorNodeTypeChanged,
                                                       (cudaGraphNode_t)changed->steps[index].node};
        changed->steps[index].node = old->steps[index].node;
    }
    return replace(program, changed,
                   outcome->result ? cudaErrorGraphExecUpdateFailure : cudaSuccess);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t program, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *outcome) {
    return TSRT_CALL(check(program) ?: tsrt_check_graph(graph) ?: tsrt_valid_if(outcome) ?: update(program, graph, outcome));
}
