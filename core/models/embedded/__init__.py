"""The embedded model: llama.cpp in a child process, for a first run with no account."""
