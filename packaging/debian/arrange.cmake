# CPack runs this on the installed tree, before packing it. It does what Debian's policy asks.

set(root ${CPACK_TEMPORARY_DIRECTORY})
set(doc ${root}/usr/share/doc/weir)

function(compress path)
    execute_process(COMMAND gzip --best --no-name ${path} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

compress(${root}/usr/share/man/man1/weir.1)
file(RENAME ${root}/usr/share/zsh/site-functions ${root}/usr/share/zsh/vendor-completions)

file(READ ${doc}/examples/server/weir.service unit)
string(REPLACE /usr/local/bin/ /usr/bin/ unit "${unit}")
file(WRITE ${root}/lib/systemd/system/weir.service "${unit}")

# These libraries are compiled into the binaries, so their notices go with them.
file(RENAME ${doc}/LICENSE ${doc}/copyright)
file(CREATE_LINK copyright ${doc}/LICENSE SYMBOLIC)
file(APPEND ${doc}/copyright
    "\nThe binaries hold code of Dragonbox, fast_float, llhttp and xxHash.\n"
    "Their notices are in /usr/share/doc/weir/notices.\n")
file(MAKE_DIRECTORY ${doc}/notices)
foreach(package libdragonbox-dev libfast-float-dev node-llhttp libxxhash-dev)
    file(COPY_FILE /usr/share/doc/${package}/copyright ${doc}/notices/${package})
endforeach()

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog
    "weir (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * Built from the source of version ${CPACK_PACKAGE_VERSION}.\n\n"
    " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
compress(${doc}/changelog)
