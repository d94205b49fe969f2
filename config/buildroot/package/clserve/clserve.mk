################################################################################
#
# clserve
#
################################################################################

# The checkout that holds this file. Its header-only libraries come from the
# build machine, as Buildroot lacks some of them.
CLSERVE_SITE = $(BR2_EXTERNAL_CLSERVE_PATH)/../..
CLSERVE_SITE_METHOD = local
CLSERVE_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude /build --exclude /node_modules
CLSERVE_LICENSE = MIT
CLSERVE_LICENSE_FILES = LICENSE
CLSERVE_SUPPORTS_IN_SOURCE_BUILD = NO

# Buildroot's own CMake cannot download over TLS.
CLSERVE_CONF_OPTS = -DHTTPLIB_DIR=$(HTTPLIB_DIR)

define CLSERVE_USERS
	clserve -1 clserve -1 * /var/lib/clserve - video,render clserve
endef

define CLSERVE_INSTALL_INIT_SYSV
	$(INSTALL) -D -m 0755 $(CLSERVE_PKGDIR)/S90clserve $(TARGET_DIR)/etc/init.d/S90clserve
endef

$(eval $(cmake-package))
