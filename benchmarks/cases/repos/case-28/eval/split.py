def split(images):
    held_out = {batch for batch in {image.batch for image in images} if batch % 5 == 0}
    train = [image for image in images if image.batch not in held_out]
    test = [image for image in images if image.batch in held_out]
    return train, test
