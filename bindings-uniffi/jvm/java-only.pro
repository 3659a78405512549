# For ProGuard: keeps all of snowmint, and moves what it uses of Kotlin's library into a private package.
-keep class snowmint.** { *; }
-repackageclasses snowmint.internal.kotlin
-keepclassmembernames class ** { *; }
-keepclassmembers enum kotlin.** { *; }
-keepattributes *
-dontusemixedcaseclassnames
-dontoptimize
-dontnote

# Only the compilers read these annotations.
-dontwarn org.jetbrains.annotations.**

# Only a program that has Gson loads the class that needs it.
-dontwarn com.google.gson.**
