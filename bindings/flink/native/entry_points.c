/* The native methods of Engine.java. They run on Java's own stack, and only copy messages. */
#include <jni.h>

#include "bridge.h"

JNIEXPORT jlong JNICALL Java_weir_flink_Engine_open(JNIEnv *java, jclass owner);
JNIEXPORT void JNICALL Java_weir_flink_Engine_close(JNIEnv *java, jclass owner, jlong handle);
JNIEXPORT void JNICALL Java_weir_flink_Engine_interrupt(JNIEnv *java, jclass owner, jlong handle);
JNIEXPORT jbyteArray JNICALL Java_weir_flink_Engine_call(JNIEnv *java, jclass owner, jlong handle,
                                                         jbyteArray request, jint length);
JNIEXPORT jbyteArray JNICALL Java_weir_flink_Engine_resume(JNIEnv *java, jclass owner,
                                                           jlong handle);

enum {
    LONGEST_ARRAY = INT32_MAX - 8,
};

static Bridge *bridge_of(jlong handle)
{
    return (Bridge *)(intptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

static jbyteArray throw_error(JNIEnv *java, const char *class_name, const char *message)
{
    jclass error = (*java)->FindClass(java, class_name);
    if (error != NULL) {
        (*java)->ThrowNew(java, error, message);
    }
    return NULL;
}

static jbyteArray throw_out_of_memory(JNIEnv *java)
{
    return throw_error(java, "java/lang/IllegalStateException",
                       "Weir has run out of native memory");
}

static jbyteArray copy_reply(JNIEnv *java, const Buffer *reply)
{
    if (reply->failed) {
        return throw_out_of_memory(java);
    }
    if (reply->length > LONGEST_ARRAY) {
        return throw_error(java, "java/lang/IllegalStateException",
                           "a batch of rows, or the state of one key group, is larger than 2 GB");
    }
    jbyteArray array = (*java)->NewByteArray(java, (jsize)reply->length);
    if (array != NULL) {
        (*java)->SetByteArrayRegion(java, array, 0, (jsize)reply->length,
                                    (const jbyte *)reply->bytes);
    }
    return array;
}

jlong Java_weir_flink_Engine_open(JNIEnv *java, jclass owner)
{
    (void)owner;
    Bridge *bridge = bridge_open();
    if (bridge == NULL) {
        throw_out_of_memory(java);
    }
    return (jlong)(intptr_t)bridge;
}

void Java_weir_flink_Engine_close(JNIEnv *java, jclass owner, jlong handle)
{
    (void)java;
    (void)owner;
    bridge_close(bridge_of(handle));
}

void Java_weir_flink_Engine_interrupt(JNIEnv *java, jclass owner, jlong handle)
{
    (void)java;
    (void)owner;
    weir_interrupt(bridge_of(handle)->engine);
}

jbyteArray Java_weir_flink_Engine_call(JNIEnv *java, jclass owner, jlong handle, jbyteArray request,
                                       jint length)
{
    (void)owner;
    Bridge *bridge = bridge_of(handle);
    if (bridge->coroutine.is_running || length < 1) {
        return throw_error(java, "java/lang/IllegalStateException",
                           "the request is empty, or an earlier call has not finished");
    }
    buffer_clear(&bridge->request);
    char *bytes = buffer_reserve(&bridge->request, (size_t)length);
    if (bytes == NULL) {
        return throw_out_of_memory(java);
    }
    (*java)->GetByteArrayRegion(java, request, 0, length, (jbyte *)bytes);
    if ((*java)->ExceptionCheck(java)) {
        return NULL;
    }
    bridge->request.length = (size_t)length;
    bridge_call(bridge);
    return copy_reply(java, &bridge->reply);
}

jbyteArray Java_weir_flink_Engine_resume(JNIEnv *java, jclass owner, jlong handle)
{
    (void)owner;
    Bridge *bridge = bridge_of(handle);
    if (!bridge->coroutine.is_running) {
        return throw_error(java, "java/lang/IllegalStateException", "no call has paused");
    }
    bridge_resume(bridge);
    return copy_reply(java, &bridge->reply);
}
