fun importer(format: String): Importer =
    Class.forName("app.larder.importers.${format}Importer")
        .getDeclaredConstructor()
        .newInstance() as Importer
