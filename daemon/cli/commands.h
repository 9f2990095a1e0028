/* commands.h: one function for each command. argv[0] is the command's name; the result is the exit status. */
#pragma once

enum { EXIT_USAGE = 2 };

int command_daemon(int argc, char **argv);
int command_check(int argc, char **argv);
int command_list(int argc, char **argv);
int command_encode(int argc, char **argv);
int command_import(int argc, char **argv);
int command_why(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_verify(int argc, char **argv);
int command_report(int argc, char **argv);
int command_pause(int argc, char **argv);
int command_reload(int argc, char **argv);
