#!/usr/bin/env bash
# Unpacks three sets of real documents from Debian 12's packages into WORK/debian. No weights are fitted on them.
set -euo pipefail
mkdir -p "${1:?usage: debian_documents.sh WORK}"/debian/{packages,constitution/archive,papers,handbook}
cd "$1/debian/packages"
apt-get download doc-debian developers-reference r-cran-{coin,partykit,pscl,sandwich,strucchange}
for package in *.deb; do dpkg -x "$package" .; done

for name in constitution social-contract bug-reporting bug-maint-info archive/{constitution.1.{3,6},social-contract.1.0}; do
    zcat "usr/share/doc/debian/$(basename "$name").txt.gz" > "../constitution/$name.txt"
done
cp usr/lib/R/site-library/*/doc/{LegoCondInf,MAXtest,countreg,ctree,sandwich,strucchange-intro}.pdf ../papers
cp usr/share/developers-reference/developers-reference.pdf ../handbook
