#include "tests/support/scrape.h"

#include <math.h>
#include <netinet/in.h>

const char *metrics_at(Fixture *fixture, int port) {
    return fixture_text(fixture, "CHUNKLINE_METRICS=127.0.0.1:%d", port);
}

int connect_to_port(int port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client >= 0 && connect(client, (const struct sockaddr *)&address, sizeof address) != 0) {
        close(client);
        return -1;
    }
    return client;
}

const char *http_request(int port, const char *method, const char *path) {
    static char response[1 << 16];
    size_t size = 0;
    int client = connect_to_port(port);
    if (client >= 0) {
        g_autofree char *request = g_strdup_printf("%s %s HTTP/1.1\r\nHost: localhost\r\n\r\n", method, path);
        send(client, request, strlen(request), MSG_NOSIGNAL);
        for (ssize_t got; (got = read(client, response + size, sizeof response - 1 - size)) > 0;) {
            size += (size_t)got;
        }
        close(client);
    }
    response[size] = '\0';
    return response;
}

int http_status(int port, const char *path) {
    const char *response = http_request(port, "GET", path);
    return (int)g_ascii_strtoll(response + strcspn(response, " "), nullptr, 10);
}

double scraped(int port, const char *series) {
    g_autofree char *start = g_strconcat("\n", series, " ", nullptr);
    const char *line = strstr(http_request(port, "GET", "/metrics"), start);
    return line ? g_ascii_strtod(line + strlen(start), nullptr) : NAN;
}

void assert_promtool_accepts(Fixture *fixture, int port) {
    const char *response = http_request(port, "GET", "/metrics");
    assert_contains(response, "Content-Type: text/plain; version=0.0.4");
    assert_contains(response, "\r\n\r\n# HELP ");
    const char *page = fixture_file(fixture, "page.txt", "%s", strstr(response, "# HELP "));
    assert_exits(fixture_start(fixture, WORDS("sh", "-c", "promtool check metrics <\"$0\"", page), WORDS()),
                 0);
}
