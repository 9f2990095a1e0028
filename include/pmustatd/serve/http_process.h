/* http_process.h: the process that speaks HTTP and TLS, without any privilege. See channel.h. */
#pragma once

/* Serves until the channel closes. */
_Noreturn void http_process_run(void);
