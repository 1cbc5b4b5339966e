// Programs for the model.
#pragma once

#include "model.h"

enum { RING_AFTER_BARRIER = 3, RING_LOOP = 4, RING_STORE = 7, RING_EXIT = 9 };
static const model_instruction RING[] = {
    {WORK}, {WORK}, {BARRIER}, {WORK}, {WORK}, {BARRIER}, {REPEAT, RING_LOOP, 7},
    {WORK}, {WORK}, {EXIT},    {EXIT}, {END}};

// Every tile waits for tile 1.
enum { HANDOFF_DONE = 5 };
static const model_instruction HANDOFF[] = {{IF_TILE, 4, 1}, {POLL}, {UNTIL_FLAG, 1}, {WORK},
                                            {RAISE_FLAG},    {WORK}, {EXIT},          {END}};

// Only tile 1 faults.
static const model_instruction STRAY[] = {{IF_TILE, 3, 1}, {WORK}, {EXIT}, {FAULT},
                                          {WORK},          {EXIT}, {END}};

// Pipelines, in tiles of three warps of which the first produces. Their waits are laid out as the
// compiler does it: in place, or with the retries at the end of the function.
enum { FULL, EMPTY, PIPE_WARPS = 3, PIPE_ROUNDS = 16 };
enum { PIPE_INIT, PIPE_CLUSTER_WAIT = 4, PIPE_FORK, PIPE_WAIT, PIPE_USE = 8, PIPE_RELEASE };
enum { PIPE_BARRIER = 11, PIPE_SUM, PIPE_PRODUCER = 14, PIPE_COPY = 16, PIPE_JOIN = 18 };
enum { PIPE_LAST_WAIT = 19, PIPE_DONE, PIPE_RETRY = 22 };
static const model_instruction PIPE[] = {{INIT, FULL, 1},
                                         {INIT, EMPTY, 2},
                                         {WORK},
                                         {CLUSTER_ARRIVE},
                                         {CLUSTER_WAIT},
                                         [PIPE_FORK] = {IF_FIRST_WARP, PIPE_PRODUCER},
                                         [PIPE_WAIT] = {TRY_WAIT, FULL},
                                         {RETRY, PIPE_RETRY},
                                         [PIPE_USE] = {WORK},
                                         [PIPE_RELEASE] = {ARRIVE, EMPTY},
                                         {REPEAT, PIPE_WAIT, PIPE_ROUNDS - 1},
                                         [PIPE_BARRIER] = {BARRIER, 1, 2},
                                         [PIPE_SUM] = {WORK},
                                         {JUMP, PIPE_JOIN},
                                         [PIPE_PRODUCER] = {TRY_WAIT, EMPTY, 1},
                                         {RETRY, PIPE_PRODUCER},
                                         [PIPE_COPY] = {COPY, FULL},
                                         {REPEAT, PIPE_PRODUCER, PIPE_ROUNDS - 1},
                                         [PIPE_JOIN] = {CLUSTER_ARRIVE},
                                         [PIPE_LAST_WAIT] = {CLUSTER_WAIT},
                                         [PIPE_DONE] = {WORK},
                                         {EXIT},
                                         [PIPE_RETRY] = {TRY_WAIT, FULL},
                                         {RETRY, PIPE_RETRY},
                                         {JUMP, PIPE_USE},
                                         {END}};
