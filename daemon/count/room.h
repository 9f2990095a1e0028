/* room.h: what a CPU gives up for a job that counts its own events. Each includes those before it. */
#pragma once

enum room { ROOM_NONE, ROOM_OF_TURNS, ROOM_BESIDE_ANCHORS, ROOM_OF_ANCHORS, N_ROOMS };

enum { MAX_PINNED = 15 }; /* a task that has pinned more events is taken to have this many */
