# `make install`, `make uninstall` and `make deb`. docs/install.md describes them.

PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),,$(PREFIX))/etc
DEB_FOLDER ?= $(BUILD)
DEB_MAINTAINER ?= Local build <root@localhost>

DEPLOY := docs/deploy
VERSION := $(shell sed -n 's/^.define CHUNKLINE_VERSION "\(.*\)"$$/\1/p' shared/node/startup.h)
DOCDIR = $(PREFIX)/share/doc/chunkline
RENDER := $(BUILD)/deploy/render
MAN_PAGES := $(patsubst %,$(BUILD)/deploy/man/%.1,$(notdir $(PROGRAMS)))
COMPLETION := $(BUILD)/deploy/completion.bash
UNITS := $(basename $(wildcard $(DEPLOY)/systemd/*.service.in))
MANUAL := $(patsubst docs/%,%,$(wildcard docs/*.md docs/examples/* docs/operators/* docs/testing/* $(DEPLOY)/kubernetes/* \
	$(DEPLOY)/Containerfile))

# These are part of `all`, so that `sudo make install` has nothing left to build.
all: $(MAN_PAGES) $(COMPLETION)

$(RENDER): $(BUILD)/obj/$(DEPLOY)/render.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fno-lto

$(MAN_PAGES) $(COMPLETION): $(BUILD)/deploy/%: $(DEPLOY)/%.in $(RENDER)
	@mkdir -p $(@D)
	$(RENDER) $< >$@

-include $(BUILD)/obj/$(DEPLOY)/render.d

TO = "$(DESTDIR)$(PREFIX)"
CONFIGURATION = "$(DESTDIR)$(SYSCONFDIR)"/chunkline
# $(call install_filled,FILE,FOLDER) installs a file with the installation's paths filled in.
install_filled = sed -e '/^@COMMON@$$/{r $(DEPLOY)/systemd/common.conf' -e 'd}' $(1) | \
	sed 's|@PREFIX@|$(PREFIX)|g; s|@SYSCONFDIR@|$(SYSCONFDIR)|g; s|@DOCDIR@|$(DOCDIR)|g; s|@VERSION@|$(VERSION)|g' | \
	install -D -m 644 /dev/stdin $(TO)/$(2)/$(notdir $(1:.in=))

define NEWLINE


endef

.PHONY: install uninstall deb plain-paths
# They go into unit files and a pkg-config file, which have no common way to quote.
plain-paths: export PATHS = $(PREFIX):$(SYSCONFDIR)
plain-paths:
	@printf '%s\n' "$$PATHS" | grep -Eqx '/[[:alnum:]/._+-]*:/[[:alnum:]/._+-]*' || \
		{ echo 'PREFIX and SYSCONFDIR must be absolute paths of letters, digits and . _ + -' >&2; exit 2; }

install: plain-paths $(PROGRAMS) $(MAN_PAGES) $(COMPLETION)
	install -D -m 755 -t $(TO)/bin $(PROGRAMS)
	install -D -m 644 -t $(TO)/include $(PLUGIN_HEADER)
	install -D -m 644 $(COMPLETION) $(TO)/share/bash-completion/completions/chunkline
	install -D -m 644 -t $(TO)/share/doc/chunkline CHANGELOG.md
	install -d $(TO)/lib/chunkline/plugins $(CONFIGURATION)/jobs
	test -e $(CONFIGURATION)/chunkline.env || install -m 600 -t $(CONFIGURATION) $(DEPLOY)/systemd/chunkline.env
	@$(call install_filled,$(DEPLOY)/chunkline.pc.in,share/pkgconfig)
	@$(foreach page,$(MAN_PAGES),$(call install_filled,$(page),share/man/man1)$(NEWLINE))
	@$(foreach unit,$(UNITS),$(call install_filled,$(unit).in,lib/systemd/system)$(NEWLINE))
	@$(foreach page,$(MANUAL),install -D -m 644 docs/$(page) $(TO)/share/doc/chunkline/$(page) &&) true

# The configuration stays, and so do the user's plugins.
uninstall: plain-paths
	rm -f $(addprefix $(TO)/,$(addprefix bin/,$(notdir $(PROGRAMS))) include/$(notdir $(PLUGIN_HEADER)) \
		share/pkgconfig/chunkline.pc share/bash-completion/completions/chunkline \
		$(addprefix share/man/man1/,$(notdir $(MAN_PAGES))) $(addprefix lib/systemd/system/,$(notdir $(UNITS))))
	rm -rf $(TO)/share/doc/chunkline
	test ! -d $(TO)/lib/chunkline || find $(TO)/lib/chunkline -type d -empty -delete

deb: $(PROGRAMS) $(MAN_PAGES) $(COMPLETION)
	@mkdir -p "$(DEB_FOLDER)"
	@stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && umask 022 && \
		$(MAKE) -s install PREFIX=/usr SYSCONFDIR=/etc DESTDIR="$$stage/debian/chunkline" && \
		$(DEPLOY)/debian/pack.sh "$$stage" $(VERSION) "$(DEB_MAINTAINER)" "$(DEB_FOLDER)"

# It installs the optimized programs, so it does not run under the sanitizers.
INSTALL_TEST := $(BUILD)/tests/install/install_test
PLAIN_PROGRAMS := $(INSTALL_TEST) $(PLAIN_PROGRAMS)
plain-programs: $(INSTALL_TEST)

C_FILES += $(DEPLOY)/render.c
tidy: $(BUILD)/lint/$(DEPLOY)/render.tidy

.PHONY: lint-deploy
lint: | lint-deploy
lint-deploy:
	@tests/scripts/install-packages.sh --linters
	shellcheck $(addprefix $(DEPLOY)/debian/,pack.sh postinst prerm postrm)
