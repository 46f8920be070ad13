#!/usr/bin/env bash
# `bench/link --project` finds the links of a hand-written Makefile, and leaves its files alone.
. "$(dirname "$0")/../support/parts.sh"

mkdir -p 'my project/src'
usual_parts
mv ./*.o 'my project/src'
cat >'my project/src/Makefile' <<END
LIBS = ${STATIC_RUNTIME[*]}
app: dl.o
	@echo "Linking; -o app"; g++ main.o apply.o triple.o ./dl.o \$(LIBS) -Wl,-Map=app.map -o app -Xlinker -Map -Xlinker b.map
	strip -o app.stripped app
archived: dl.o
	ar rcs libgpu.a apply.o triple.o dl.o && g++ main.o libgpu.a \$(LIBS) -Wl,-rpath,'\$\$ORIGIN' -Wl,-Map -Wl,c.map -o archived # it's done
expanded: dl.o
	g++ main.o apply.o triple.o dl.o \$(LIBS) -L\$\$HOME -o expanded
dl.o:
	$NVCC -arch=$ARCH --device-link apply.o triple.o -o dl.o
END
make -s -C 'my project/src' app archived
# shellcheck disable=SC2016
printf '%%:\n\t$(MAKE) -C src $@\n' >'my project/Makefile'
state() { find 'my project' -type f -printf '%p %T@\n' | sort; }
state >before

replays() { CUWELD=$(command -v cuweld) exits "$1" "$ROOT/bench/link" --work work --rounds 1 --project 'my project' "$2"; }
replays 0 app
contains out 'device link: stock' 'times the bare host link'
lacks out 'left out'
runs_ok work/cuweld
replays 0 archived
contains out 'left out: the device link of' 'whole:'
replays 1 expanded
contains out 'needs a shell'
replays 1 unknown
contains out 'no link command for unknown'
lacks out Traceback
state | diff before -
