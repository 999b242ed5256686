// Stands between the nodes and a server, and can lose a reply: the command takes effect, and the
// connection breaks. Each connection has a thread, so a frozen node holds up no other. A process has one
// gateway, which lasts as long as it does.
#pragma once

// Returns the port on which it listens at `address`.
int gateway_start(const char *address, int server_port);

// Loses the replies to the next `count` requests that contain `marker`, which must stay valid.
void gateway_lose_replies(const char *marker, int count);

// Since that call.
int gateway_replies_lost(void);
