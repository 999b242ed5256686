#include "shared/wire/security.h"

#include <sodium.h>

char *security_private_endpoint(const char *name, Error *error) {
    g_autofree char *folder = g_strdup_printf("%s/chunkline-%u", g_get_tmp_dir(), geteuid());
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0) {
        error_set(error, ERROR_USAGE, nullptr,
                  "cannot make %s for the broker's socket: %s; set TMPDIR or CHUNKLINE_BROKER", folder,
                  g_strerror(errno));
        return nullptr;
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 0077)) {
        error_set(
            error, ERROR_USAGE, nullptr,
            "%s is not a folder that only this user can open; remove it, or set TMPDIR or CHUNKLINE_BROKER",
            folder);
        return nullptr;
    }
    if (strlen(folder) + strlen(name) + 1 >= sizeof((struct sockaddr_un){}).sun_path) {
        error_set(error, ERROR_USAGE, nullptr, "TMPDIR is too long for a socket's path; set a shorter one");
        return nullptr;
    }
    return g_strdup_printf("ipc://%s/%s", folder, name);
}

char *security_endpoint(const Settings *settings, Error *error) {
    return settings->broker ? g_strdup(settings->broker) : security_private_endpoint("broker.sock", error);
}

// `*` is how a broker listens on every address; a node with the same setting means this host.
char *security_client_endpoint(const Settings *settings, Error *error) {
    return settings->broker && g_str_has_prefix(settings->broker, "tcp://*")
               ? g_strconcat("tcp://127.0.0.1", strrchr(settings->broker, ':'), nullptr)
               : security_endpoint(settings, error);
}

static zcert_t *derive_keys(const char *secret, const char *role) {
    // A secret that comes from a file often ends with a line break on some nodes only.
    g_autofree char *trimmed = g_strstrip(g_strdup(secret));
    g_autofree char *input = g_strconcat("chunkline ", role, " ", trimmed, nullptr);
    byte secret_key[crypto_scalarmult_SCALARBYTES];
    byte public_key[crypto_scalarmult_BYTES];
    crypto_generichash(secret_key, sizeof secret_key, (const byte *)input, strlen(input), nullptr, 0);
    crypto_scalarmult_base(public_key, secret_key);
    return zcert_new_from(public_key, secret_key);
}

void security_protect_client(zsock_t *socket, const char *endpoint, const char *secret) {
    if (g_str_has_prefix(endpoint, "tcp://")) {
        zcert_t *client = derive_keys(secret, "client");
        zcert_t *broker = derive_keys(secret, "broker");
        zcert_apply(client, socket);
        zsock_set_curve_serverkey(socket, zcert_public_txt(broker));
        zcert_destroy(&client);
        zcert_destroy(&broker);
    }
}

zactor_t *security_protect_server(zsock_t *socket, const char *endpoint, const char *secret) {
    if (!g_str_has_prefix(endpoint, "tcp://")) {
        return nullptr;
    }
    zcertstore_t *admitted = zcertstore_new(nullptr);
    zcert_t *client = derive_keys(secret, "client");
    zcertstore_insert(admitted, &client);
    zactor_t *gate = zactor_new(zauth, admitted);

    zcert_t *broker = derive_keys(secret, "broker");
    zcert_apply(broker, socket);
    zcert_destroy(&broker);
    zsock_set_curve_server(socket, 1);
    zsock_set_zap_domain(socket, "chunkline");
    return gate;
}

char *security_new_secret() {
    byte random[32];
    char text[(2 * sizeof random) + 1];
    randombytes_buf(random, sizeof random);
    return g_strdup(sodium_bin2hex(text, sizeof text, random, sizeof random));
}
