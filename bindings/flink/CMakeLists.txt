# The target flink_jar makes weir-flink.jar, which carries the native library. That has all the
# libraries linked in that it needs at start-up, so a cluster's machines need only libc.

set(FLINK_HOME ${PROJECT_BINARY_DIR}/flink CACHE PATH "Flink 2.2, whose jars javac compiles against")

find_program(JAVAC javac)
if(JAVAC)
    file(REAL_PATH ${JAVAC} javac)
    cmake_path(GET javac PARENT_PATH jdk_programs)
    find_path(JNI_INCLUDE_DIR jni.h HINTS ${jdk_programs}/../include $ENV{JAVA_HOME}/include)
    find_program(JAR jar HINTS ${jdk_programs})
endif()
if(NOT JNI_INCLUDE_DIR OR NOT JAR)
    add_custom_target(flink_jar
        COMMAND ${CMAKE_COMMAND} -E echo "A JDK of Java 17 or later is missing"
        COMMAND ${CMAKE_COMMAND} -E false)
    return()
endif()

get_target_property(libraries weir_dependencies INTERFACE_LINK_LIBRARIES)
prefer_archives(libraries)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(jar ${PROJECT_BINARY_DIR}/weir-flink.jar)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(flink_native MODULE ${native_sources} $<TARGET_OBJECTS:weir_objects>)
target_include_directories(flink_native PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(flink_native SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_INCLUDE_DIR}/linux)
target_link_libraries(flink_native PRIVATE ${libraries})
target_link_options(flink_native PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# Java has its own names for processors.
string(REPLACE x86_64 amd64 processor ${CMAKE_SYSTEM_PROCESSOR})

file(GLOB java_sources CONFIGURE_DEPENDS java/weir/flink/*.java)
add_custom_command(
    OUTPUT ${jar}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
    COMMAND ${JAVAC} --release 17 -proc:none -Xlint:all,-path,-classfile,-serial -Werror
        -cp ${FLINK_HOME}/lib/* -d ${classes} ${java_sources}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:flink_native>
        ${classes}/weir/flink/libweir-linux-${processor}.so
    COMMAND ${JAR} --create --file ${jar} --main-class weir.flink.RunScript -C ${classes} .
    DEPENDS flink_native ${java_sources}
    VERBATIM)
add_custom_target(flink_jar DEPENDS ${jar})
