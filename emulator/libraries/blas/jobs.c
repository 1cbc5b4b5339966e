#include "emulator/libraries/blas/jobs.h"

#include "emulator/api/changes.h"
#include "emulator/api/float_modes.h"
#include "emulator/api/order.h"
#include "emulator/api/pointers.h"
#include "emulator/api/streams.h"
#include "emulator/checks/protection.h"
#include "emulator/checks/record.h"
#include "emulator/checks/rivals.h"
#include "emulator/checks/stacks.h"

#include <stdio.h>
#include <stdlib.h>

static const tsrt_kind HANDLE;

tsrt_blas_status tsrt_blas_unsupported(const char *call, const char *with_what) {
    tsrt_unsupported(call, with_what);
    return TSRT_BLAS_NOT_SUPPORTED;
}

tsrt_blas_handle *tsrt_create_blas_handle(void) {
    pthread_mutex_lock(&tsrt_api_lock);
    tsrt_blas_handle *handle = tsrt_issue(tsrt_create(&HANDLE, sizeof *handle));
    pthread_mutex_unlock(&tsrt_api_lock);
    return handle;
}

tsrt_blas_status tsrt_check_blas_handle(const tsrt_blas_handle *handle) {
    pthread_mutex_lock(&tsrt_api_lock);
    bool is_handle = tsrt_is_handle(&HANDLE, handle);
    pthread_mutex_unlock(&tsrt_api_lock);
    return is_handle ? TSRT_BLAS_SUCCESS : TSRT_BLAS_NOT_INITIALIZED;
}

static bool fault(const tsrt_job *job, const tsrt_matrix *matrix, const uint8_t *start, size_t size,
                  bool writes) {
    const tsrt_region *region = tsrt_region_at(start);
    tsrt_say("%s would %s %zu bytes of %s at %p, ", job->call, writes ? "write" : "read", size,
             matrix->name, (const void *)start);
    if (region)
        tsrt_say("but its allocation ends after %zu.\n",
                 (size_t)(region->start + region->size - start));
    else
        tsrt_say("which is not memory that the device can reach.\n");
    tsrt_sticky_error = cudaErrorIllegalAddress;
    tsrt_record_host_failure(TS_EVENT_FAULT, tsrt_host_stack());
    tsrt_fail_at_exit();
    return false;
}

static void note_written(const tsrt_matrix *matrix) {
    tsrt_matrix by_columns = tsrt_transpose(*matrix, matrix->row_step != 1);
    int64_t run = by_columns.row_step == 1 ? by_columns.rows : 1;
    for (int64_t column = 0; column < by_columns.columns; column++)
        for (int64_t row = 0; row < by_columns.rows; row += run)
            tsrt_note_copy(tsrt_element_at(&by_columns, row, column), NULL,
                           run * tsrt_element_size(matrix->type));
}

static void note_footprint(const tsrt_matrix *matrix, const uint8_t *start, bool writes) {
    size_t size = tsrt_element_size(matrix->type);
    bool is_by_rows = llabs(matrix->row_step) != 1 && matrix->columns > 1;
    tsrt_matrix plain = tsrt_transpose(*matrix, is_by_rows);
    size_t step = llabs(plain.row_step) * size, pitch = llabs(plain.column_step) * size;
    if (step == size)
        tsrt_note_rows(start, plain.rows * size, pitch, plain.columns, writes);
    for (int64_t column = 0; step != size && column < plain.columns; column++)
        tsrt_note_rows(start + column * pitch, size, step, plain.rows, writes);
}

static bool admit(const tsrt_job *job, const tsrt_matrix *matrix, bool writes) {
    if (!matrix->rows || !matrix->columns)
        return true;
    const uint8_t *start = tsrt_element_at(matrix, matrix->row_step < 0 ? matrix->rows - 1 : 0,
                                           matrix->column_step < 0 ? matrix->columns - 1 : 0);
    unsigned __int128 count = 1 + (unsigned __int128)(matrix->rows - 1) * llabs(matrix->row_step) +
                              (unsigned __int128)(matrix->columns - 1) * llabs(matrix->column_step);
    size_t size = count >> 56 ? SIZE_MAX : (size_t)count * tsrt_element_size(matrix->type);
    tsrt_open_bytes(start, size);
    if (!tsrt_is_within_allocation(start, size))
        return fault(job, matrix, start, size, writes);
    if (tsrt_current_operation)
        note_footprint(matrix, start, writes);
    if (writes)
        tsrt_expect_change(start, size);
    return true;
}

// It has no name, and is the job's own.
static bool is_host_result(const tsrt_matrix *matrix) {
    return !matrix->name;
}

bool tsrt_admit_matrix(const tsrt_job *job, const tsrt_matrix *matrix, bool writes) {
    if (is_host_result(matrix))
        return true;
    if (!admit(job, matrix, writes))
        return false;
    if (writes)
        note_written(matrix);
    return true;
}

tsrt_blas_status tsrt_take_scalar(tsrt_scalar *scalar, const char *name, const void *place,
                                  tsrt_element type, bool is_on_device) {
    if (!place)
        return TSRT_BLAS_INVALID_VALUE;
    tsrt_float_modes hosts = tsrt_use_device_floats();
    *scalar = is_on_device ? (tsrt_scalar){tsrt_vector(name, place, type, 1, 1)}
                           : (tsrt_scalar){.value = tsrt_load_number(place, type)};
    tsrt_use_host_floats(hosts);
    return TSRT_BLAS_SUCCESS;
}

static bool fetch_scalar(const tsrt_job *job, tsrt_scalar *scalar) {
    if (!admit(job, &scalar->on_device, false))
        return false;
    if (scalar->on_device.rows)
        scalar->value = tsrt_get_element(&scalar->on_device, 0, 0);
    return true;
}

static bool choose_member(const tsrt_job *job, tsrt_matrix *matrix, int64_t member) {
    if (!matrix->is_list) {
        matrix->start = (const char *)matrix->start +
                        member * matrix->batch_step * (int64_t)tsrt_element_size(matrix->type);
        return true;
    }
    tsrt_matrix list = tsrt_vector(matrix->name, matrix->start, TSRT_S64, job->batch, 1);
    if (!member && !admit(job, &list, false))
        return false;
    matrix->start = ((const void *const *)list.start)[member];
    return true;
}

static bool run_member(const tsrt_job *whole, int64_t member) {
    tsrt_job job = *whole;
    for (int index = 0; index < TSRT_JOB_MATRICES; index++)
        if (!choose_member(whole, &job.matrices[index], member))
            return false;
    return fetch_scalar(&job, &job.alpha) && fetch_scalar(&job, &job.beta) && job.run(&job);
}

static void perform(const tsrt_task *task) {
    const tsrt_job *job = task->object;
    for (int64_t member = 0; member < job->batch && run_member(job, member);)
        member++;
    // A kernel may be waiting for just this.
    tsrt_progress++;
}

static cudaError_t submit(cudaStream_t stream, const tsrt_job *job) {
    tsrt_job *copy = tsrt_create(NULL, sizeof *copy);
    *copy = *job;
    tsrt_task task = {cudaGraphNodeTypeEmpty, copy, perform};
    tsrt_sign_task(&task);
    task.call_name = job->call;
    return tsrt_submit(stream, task);
}

static tsrt_blas_status check_types(const tsrt_job *job) {
    for (int index = 0; index < TSRT_JOB_MATRICES; index++)
        if (!tsrt_element_size(job->matrices[index].type))
            return tsrt_blas_unsupported(job->call, " with this type of data");
    return TSRT_BLAS_SUCCESS;
}

static tsrt_blas_status executed_unless(cudaError_t error) {
    return error ? TSRT_BLAS_EXECUTION_FAILED : TSRT_BLAS_SUCCESS;
}

tsrt_blas_status tsrt_submit_job(const tsrt_blas_handle *handle, const tsrt_job *job) {
    return check_types(job) ?: executed_unless(TSRT_CALL(submit(handle->stream, job)));
}

tsrt_blas_status tsrt_submit_for_result(const tsrt_blas_handle *handle, tsrt_job job) {
    if (!job.d.start)
        return TSRT_BLAS_INVALID_VALUE;
    if (handle->has_device_scalars)
        return tsrt_submit_job(handle, &job);
    job.d.name = NULL;
    // The first wait refuses a stream that is capturing, whose graph would outlive the result.
    return executed_unless(cudaStreamSynchronize(handle->stream)) ?: tsrt_submit_job(handle, &job)
               ?: executed_unless(cudaStreamSynchronize(handle->stream));
}
