func label(for script: Prescription, locale: LabelLocale) -> Data {
    let page = Inkwell.Page(width: 70, height: 36)
    page.text(script.directions(in: locale), font: locale.font)
    page.barcode(script.number)
    return page.pdf()
}
