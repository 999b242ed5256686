#!/usr/bin/env bash
# Makes a Debian package of the tree that `make install PREFIX=/usr` has put in STAGE/debian/chunkline.
set -euo pipefail
umask 022

stage=${1:?usage: pack.sh STAGE VERSION MAINTAINER FOLDER} version=$2 maintainer=$3
folder=$(realpath "$4")
here=$(realpath "$(dirname "$0")")

# dpkg-shlibdeps wants a source package's layout.
cd "$stage"
touch debian/control
root=debian/chunkline
install -m 755 -D -t $root/DEBIAN "$here"/{postinst,prerm,postrm}
strip --remove-section=.comment $root/usr/bin/*
libraries=$(dpkg-shlibdeps -O $root/usr/bin/*)

cd $root
mv usr/share/doc/chunkline/{CHANGELOG.md,NEWS}
cat >usr/share/doc/chunkline/changelog <<END
chunkline ($version) unstable; urgency=medium

  * NEWS.gz lists the changes.

 -- $maintainer  $(date --rfc-email)
END
gzip -9n usr/share/man/man1/* usr/share/doc/chunkline/{NEWS,changelog}
find etc -type f -printf '/%p\n' >DEBIAN/conffiles
find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums

control=$(<"$here/control.in")
control=${control/@VERSION@/"$version"}
control=${control/@ARCHITECTURE@/"$(dpkg --print-architecture)"}
control=${control/@MAINTAINER@/"$maintainer"}
control=${control/@SIZE@/"$(du -sk --apparent-size --exclude=DEBIAN . | cut -f1)"}
echo "${control/@LIBRARIES@/"${libraries#shlibs:Depends=}"}" >DEBIAN/control
chmod 755 .
dpkg-deb --root-owner-group --build . "$folder"
