android {
    buildTypes {
        all { proguardFiles(getDefaultProguardFile("proguard-android-optimize.txt"), "rules.pro") }
        release { isMinifyEnabled = false }
        create("beta") { initWith(getByName("release")); isMinifyEnabled = true }
    }
}
