//! The classes of `java.lang.invoke` that the VM uses.

crate::bind::known::known! {
    method_handle = "java/lang/invoke/MethodHandle" {
        fields {
            FORM: Ref = "form",
        }
    }
    lambda_form = "java/lang/invoke/LambdaForm" {
        fields {
            ENTRY: Ref = "vmentry",
        }
    }
    member = "java/lang/invoke/MemberName" {
        fields {
            HOLDER: Ref = "clazz",
            NAME: Ref = "name",
            TYPE: Ref = "type",
            FLAGS: i32 = "flags",
        }
        injected {
            /// `Method::to_bits` of a resolved method or constructor, or zero.
            TARGET: i64 = "<target>",
            /// The offset of a resolved field, or zero.
            OFFSET: i32 = "<offset>",
        }
    }
    /// From JDK 25, what a frame of a stack walk knows its method by.
    resolved_method = "java/lang/invoke/ResolvedMethodName" {
        fields {
            HOLDER: Ref = "vmholder",
        }
        injected {
            /// `Method::to_bits`.
            TARGET: i64 = "<target>",
        }
    }
    method_type = "java/lang/invoke/MethodType" {
        fields {
            RETURN_TYPE: Ref = "rtype",
            PARAMETER_TYPES: Ref = "ptypes",
        }
    }
    call_site = "java/lang/invoke/CallSite" {
        fields {
            TARGET: Ref = "target",
        }
    }
    native_entry_point = "jdk/internal/foreign/abi/NativeEntryPoint" {
        fields {
            /// `Method::to_bits` of the downcall stub.
            STUB: i64 = "downcallStubAddress",
        }
    }
    upcalls = "java/lang/invoke/MethodHandleNatives" {
        methods {
            FIND_METHOD_TYPE = "findMethodHandleType"
                "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
            LINK_METHOD_HANDLE = "linkMethodHandleConstant"
                "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)\
                 Ljava/lang/invoke/MethodHandle;",
            LINK_METHOD = "linkMethod"
                "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
                 Ljava/lang/invoke/MemberName;",
            LINK_CALL_SITE = "linkCallSite"
                "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
                 [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
            LINK_DYNAMIC_CONSTANT = "linkDynamicConstant"
                "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)\
                 Ljava/lang/Object;",
            /// These two also take the index of the constant.
            LINK_CALL_SITE_17 = "linkCallSite"
                "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
                 [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
            LINK_DYNAMIC_CONSTANT_17 = "linkDynamicConstant"
                "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)\
                 Ljava/lang/Object;",
        }
    }
}
