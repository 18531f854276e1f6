//! The classes through which reflection shows its results.

crate::bind::known::known! {
    field = "java/lang/reflect/Field" {
        fields {
            HOLDER: Ref = "clazz",
            /// The `FieldIndex`.
            SLOT: i32 = "slot",
            NAME: Ref = "name",
            TYPE: Ref = "type",
            MODIFIERS: i32 = "modifiers",
            TRUSTED_FINAL: bool = "trustedFinal",
            SIGNATURE: Ref = "signature",
            ANNOTATIONS: Ref = "annotations",
        }
    }
    method = "java/lang/reflect/Method" {
        fields {
            HOLDER: Ref = "clazz",
            /// The `MethodIndex`.
            SLOT: i32 = "slot",
            NAME: Ref = "name",
            RETURN_TYPE: Ref = "returnType",
            PARAMETER_TYPES: Ref = "parameterTypes",
            EXCEPTION_TYPES: Ref = "exceptionTypes",
            MODIFIERS: i32 = "modifiers",
            SIGNATURE: Ref = "signature",
            ANNOTATIONS: Ref = "annotations",
            PARAMETER_ANNOTATIONS: Ref = "parameterAnnotations",
            ANNOTATION_DEFAULT: Ref = "annotationDefault",
        }
    }
    constructor = "java/lang/reflect/Constructor" {
        fields {
            HOLDER: Ref = "clazz",
            /// The `MethodIndex`.
            SLOT: i32 = "slot",
            PARAMETER_TYPES: Ref = "parameterTypes",
            EXCEPTION_TYPES: Ref = "exceptionTypes",
            MODIFIERS: i32 = "modifiers",
            SIGNATURE: Ref = "signature",
            ANNOTATIONS: Ref = "annotations",
            PARAMETER_ANNOTATIONS: Ref = "parameterAnnotations",
        }
    }
    parameter = "java/lang/reflect/Parameter" {
        methods {
            NEW = "<init>" "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V",
        }
    }
    record = "java/lang/Record" {}
    record_component = "java/lang/reflect/RecordComponent" {
        fields {
            HOLDER: Ref = "clazz",
            NAME: Ref = "name",
            TYPE: Ref = "type",
            ACCESSOR: Ref = "accessor",
            SIGNATURE: Ref = "signature",
            ANNOTATIONS: Ref = "annotations",
            TYPE_ANNOTATIONS: Ref = "typeAnnotations",
        }
    }
    invocation_target_exception = "java/lang/reflect/InvocationTargetException" {
        methods {
            NEW = "<init>" "(Ljava/lang/Throwable;)V",
        }
    }
    method_accessor = "jdk/internal/reflect/MethodAccessorImpl" {}
    constant_pool = "jdk/internal/reflect/ConstantPool" {
        fields {
            /// The mirror of the pool's class.
            OWNER: Ref = "constantPoolOop",
        }
    }
}
